"""The whole reproduction: compute the exhibits, then write their pictures and the page."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

from tasksense.core.arrays import whole_number
from tasksense.core.errors import InputError
from tasksense.core.files import PathLike, atomic_path
from tasksense.core.progress import Progress
from tasksense.report import render_page, write_page
from tasksense.reproduce.data import FACE_FILES, VIDEO_FILES, find_faces, find_video
from tasksense.reproduce.effort import FULL, Effort, Workers
from tasksense.reproduce.exhibits import Exhibit
from tasksense.reproduce.lighting import lighting_exhibits, nine_lights
from tasksense.reproduce.real_data import face_exhibits, video_exhibits
from tasksense.reproduce.synthetic import synthetic_exhibits

MOST_SPLITS = 1000
_PAPERS = {
    "reboredo": "Reboredo, Renna, Calderbank and Rodrigues: Bounds on the Number of Measurements"
    " for Reliable Compressive Classification",
    "nokleby": "Nokleby, Rodrigues and Calderbank: Information-Theoretic Criteria for the Design of"
    " Compressive Subspace Classifiers",
}
_Stage = tuple[float, Callable[[Workers], list[Exhibit]]]  # its rough cost, and its work


@dataclass(frozen=True, eq=False)
class Reproduction:
    """The `page` that was written, what it shows, and what was `left_out` for want of data."""

    page: Path
    exhibits: list[Exhibit]
    left_out: list[str]


def reproduce(
    output: PathLike,
    data: PathLike | None = None,
    *,
    effort: Effort = FULL,
    seed: int = 0,
    n_jobs: int = -1,
    progress: Progress | None = None,
) -> Reproduction:
    """Write `index.html`, and a PNG for each figure and table, into the folder `output`.

    The synthetic experiments need no data. For the rest, `data` is a folder that holds, at any
    depth, Hopkins 155's 1RT2RCR_truth.mat and the unpacked CroppedYale, or 1RT2RCR.npz (X, y) and
    yaleb.npz (X, y, image_shape, azimuth, elevation). The results do not depend on `n_jobs`, the
    number of processes, which is one a core by default. `progress` is called with the share done.
    """
    whole_number(seed, "seed", 0)
    if whole_number(effort.n_splits, "The number of splits") > MOST_SPLITS:
        raise InputError(f"The number of splits is limited to {MOST_SPLITS}. Ask for fewer.")
    folder = Path(output)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder to write into.")
    stages, left_out = _stages(None if data is None else Path(data), effort, seed)
    folder.mkdir(parents=True, exist_ok=True)
    ends = list(accumulate((cost for cost, _ in stages), initial=0.0))
    workers, exhibits = Workers(n_jobs, progress), []
    for (_, work), (start, end) in zip(stages, pairwise(ends), strict=True):
        exhibits += work(workers.stage(start / ends[-1], end / ends[-1]))
    for exhibit in exhibits:
        with atomic_path(folder / f"{exhibit.name}.png") as scratch:
            exhibit.picture().savefig(scratch, dpi=150)
    html = render_page(
        "page.html",
        package=__package__,
        title="Two papers on compressive classification, reproduced",
        papers={
            title: [exhibit for exhibit in exhibits if exhibit.name.startswith(author)]
            for author, title in _PAPERS.items()
        },
        differing=[exhibit for exhibit in exhibits if exhibit.differences],
        n_exhibits=len(exhibits),
        left_out=left_out,
        seed=seed,
    )
    write_page(folder / "index.html", html)
    return Reproduction(folder / "index.html", exhibits, left_out)


def _stages(data: Path | None, effort: Effort, seed: int) -> tuple[list[_Stage], list[str]]:
    """Reads and checks all the data first, so that a bad file costs no waiting."""
    video, faces = (None, None) if data is None else (find_video(data), find_faces(data))
    if data is not None and video is None and faces is None:
        raise InputError(
            f"{data} is not a folder with the papers' data. Give one that holds {VIDEO_FILES} from"
            f" Hopkins 155, or {FACE_FILES}."
        )
    stages: list[_Stage] = [(1, lambda workers: synthetic_exhibits(effort, seed, workers))]
    left_out = []
    if video is None:
        left_out.append(f"Figure 3 and Tables II and III of Reboredo et al. need {VIDEO_FILES}.")
    else:
        stages.append((3, lambda workers: video_exhibits(video, effort, seed, workers)))
    if faces is None:
        left_out.append(
            "Figures 4 and 5 and Table IV of Reboredo et al., and all of Nokleby et al., need"
            f" {FACE_FILES}."
        )
    else:
        nine_lights(faces)
        stages.append((7, lambda workers: face_exhibits(faces.thumbnails(), effort, seed, workers)))
        stages.append((1, lambda workers: lighting_exhibits(faces, effort, seed, workers)))
    return stages, left_out
