"""The manual's driver examples, run on stand-ins that have the drivers' signatures and habits."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tasksense import Instrument, Sensor
from tasksense.export import export_dmd

PAGE = Path(__file__).parents[2] / "docs" / "export.md"
PICTURE_TIME, BOARD_DARK_US = 2203, 44


def run_example(driver, folder, **names):
    blocks = re.findall(r"^```py\n(.*?)^```$", PAGE.read_text(encoding="utf-8"), re.M | re.S)
    (block,) = (block for block in blocks if driver in block)
    with np.load(folder / "frames.npz") as stored:
        exec(block, {"stored": stored, **names})


def sensor_with(n_patterns, overhead):
    patterns = np.arange(1, n_patterns + 1)[:, None] >> np.arange(6) & 1
    instrument = Instrument("binary", total_time=1, overhead=overhead)
    return Sensor(patterns, instrument, 1e-3 + 1e-5 * np.arange(n_patterns))


class Dlpc900:
    """Found still playing, as an earlier script leaves it."""

    def __init__(self, encoder):
        self.encoder, self.playing, self.mode, self.table = encoder, True, 1, []

    def stopsequence(self):
        self.playing = False

    def changemode(self, mode):
        assert not self.playing, "the mode changes only while stopped"
        self.mode = mode

    def defsequence(self, images, exp, ti, dt, to, rep):
        self.playing, self.repeats = False, rep
        for first in range(0, len(images), 24):
            planes = self.encoder.merge(images[first : first + 24])
            assert (planes.dtype, planes.shape) == (np.uint32, (1080, 1920))
            for at in range(first, min(first + 24, len(images))):
                shown = (planes[540, 160::320] >> (at - first) & 1).tolist()
                self.table.append((shown, exp[at], dt[at], bool(ti[at]), not to[at]))

    def startsequence(self):
        self.playing = True


def merge_in_bytes(images):
    """As the driver's on NumPy 2, where a byte cannot be multiplied by 256."""
    if len(images) > 8:
        raise OverflowError
    return np.packbits(images, axis=0, bitorder="little")[0].astype(np.uint32)


def test_pycrafter_plays_every_frame_with_its_trigger(classifier_of, tmp_path, monkeypatch):
    sensor, encoder = sensor_with(26, 2e-4), SimpleNamespace(merge=merge_in_bytes)
    board = Dlpc900(encoder)
    monkeypatch.setitem(sys.modules, "erle", encoder)
    monkeypatch.setitem(sys.modules, "pycrafter6500", SimpleNamespace(dmd=lambda: board))
    export_dmd(classifier_of(sensor), tmp_path, preset="pycrafter6500", image_format="bmp")
    run_example("pycrafter6500", tmp_path)
    assert (board.playing, board.mode, board.repeats) == (True, 3, 0)
    waits, triggers = False, True
    assert board.table == [
        (pattern, 1000 + 10 * at, 200, waits, triggers)
        for at, pattern in enumerate(sensor.patterns.tolist())
    ]


class Alp:
    def __init__(self):
        self.sequence, self.running, self.played = None, False, []

    def SeqAlloc(self, nbImg=1, bitDepth=1):
        assert (self.sequence, nbImg, bitDepth) == (None, 1, 1)
        self.sequence = {}

    def SeqPut(self, imgData, SequenceId=None, PicOffset=0, PicLoad=0, dataFormat="Python"):
        self.sequence["shown"] = (imgData.astype(np.uint8).reshape(2, 6)[0] >> 7).tolist()

    def SetTiming(
        self,
        SequenceId=None,
        illuminationTime=None,
        pictureTime=None,
        synchDelay=None,
        synchPulseWidth=None,
        triggerInDelay=None,
    ):
        picture = pictureTime or illuminationTime + BOARD_DARK_US
        assert type(illuminationTime) is type(picture) is int
        assert picture >= illuminationTime + BOARD_DARK_US
        self.sequence |= {"lit": illuminationTime, PICTURE_TIME: picture}

    def SeqInquire(self, inquireType, SequenceId=None):
        return self.sequence[inquireType]

    def Run(self, SequenceId=None, loop=True):
        assert not loop
        shown, lit, picture = (self.sequence[key] for key in ("shown", "lit", PICTURE_TIME))
        self.running = True
        self.played.append((shown, lit, picture - lit))

    def Wait(self):
        self.running = False

    def FreeSeq(self, SequenceId=None):
        assert not self.running
        self.sequence = None


@pytest.mark.parametrize(("overhead", "dark"), [(3e-4, 300), (1e-5, 44), (0, 44)])
def test_alp_plays_every_frame_with_its_dark_time(
    classifier_of, tmp_path, monkeypatch, overhead, dark
):
    sensor, board = sensor_with(3, overhead), Alp()
    monkeypatch.setitem(sys.modules, "ALP4", SimpleNamespace(ALP_PICTURE_TIME=PICTURE_TIME))
    export_dmd(classifier_of(sensor), tmp_path, (6, 2), preset="alp4lib")
    run_example("ALP4", tmp_path, dmd=board)
    assert board.played == [
        (pattern, 1000 + 10 * at, dark) for at, pattern in enumerate(sensor.patterns.tolist())
    ]
