"""What the headings of a table mean: wavelengths, names of features, or facts about samples."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tasksense.core.arrays import Array
from tasksense.io.cells import clean, is_number, number

LABEL = re.compile(r"(class|true)? ?labels?|class(es| ?name| ?id)?|target|category|species|gt")
GROUP = re.compile(r"groups?( id)?")
IDENTIFIER = re.compile(
    r"(.* )?(id|ids|name|names)|#|no|nr|number|index|idx|row|unnamed 0|file(name)?"
    r"|(sample|spectrum|scan|pixel|run|frame)s? ?(id|no|nr|number|index|#)?"
)
SAMPLE = re.compile(r"(sample|specimen|subject|patient)s? ?(id|name|no|nr|number|#)?|id")
IS_TEST = re.compile(r"is ?test")
RECORD = re.compile(
    r"date|time(stamp)?( s| ms)?|subject|patient|specimen|batch|replicate|fold|is ?test"
)
AXIS = re.compile(
    r"(wave ?(length|number)s?|wl|lambda|λ|(raman )?shift|freq(uency)?|energy|m z|bands?"
    r"|channels?|features?|nm|um|μm|cm 1)( \D.*| 1 cm)?"
)
_WITH_UNIT = re.compile(
    r"(?i)(?:(?:nm|wl|wn|wavelength|wavenumber)[ _]?)?(-?[\d.,]+)[ _]?(nm|[uµμ]m|cm-1|cm⁻¹|1/cm)?"
)
_NUMBERED = re.compile(r"(\D*)(\d+(?:\.\d+)?)(\D*)")


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A name without case or punctuation: "Class_Label:" and "classLabel" are "class label"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", clean(name))
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


def means(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.fullmatch(key(name)) is not None


def describes_samples(name: str) -> bool:
    """Whether a heading is a usual one for labels, groups, identifiers or other records."""
    word = key(name)
    return any(pattern.fullmatch(word) for pattern in (LABEL, GROUP, IDENTIFIER, RECORD))


def find(wanted: str, names: Sequence[str]) -> list[int]:
    """Where `wanted` stands: as typed, or failing that in another case or punctuation."""
    exact = [index for index, name in enumerate(names) if name == clean(wanted)]
    word = key(wanted)
    if exact or not word or is_number(wanted):
        return exact
    word = word.replace(" ", "")
    return [index for index, name in enumerate(names) if key(name).replace(" ", "") == word]


def position(name: str, decimal: str = ".") -> float:
    """The place on a spectral axis that a heading such as "400,5" or "400 nm" gives, or NaN."""
    value = number(name, decimal)
    if value is None:
        value = number(name, "." if decimal == "," else ",")
    if value is None and (match := _WITH_UNIT.fullmatch(name)):
        value = number(match[1].replace(",", "."))
    return value if value is not None and math.isfinite(value) else np.nan


def positions(names: Sequence[str], decimal: str = ".") -> Array:
    """`position` of each name, also where all have a prefix, as in R's X400, X402, X404."""
    if not any("," in name for name in names):
        decimal = "."  # programs write headings as text, whatever mark the values get
    values = np.array([position(name, decimal) for name in names], dtype=float)
    if np.isnan(values).all():
        numbered = family_numbers(names)
        known = numbered[~np.isnan(numbered)]
        if len(known) >= 3 and known.min() >= 100 and is_ordered(known):
            return numbered
    return values


def family_numbers(names: Sequence[str]) -> Array:
    """The numbers in the commonest series of names, such as m1, m2, m3; NaN for other names."""
    matches = [_NUMBERED.fullmatch(name.casefold()) for name in names]
    stems = Counter((match[1], match[3]) for match in matches if match).most_common(1)
    return np.array(
        [float(m[2]) if m and (m[1], m[3]) == stems[0][0] else np.nan for m in matches], dtype=float
    )


def is_counter(values: Array) -> bool:
    """Whether values count up in ones from 0 or 1."""
    return len(values) > 0 and values[0] in (0, 1) and bool((values[1:] == values[:-1] + 1).all())


def is_ordered(values: Array) -> bool:
    """Whether values rise or fall throughout, but for a rare step back between detectors."""
    if len(values) < 2 or not np.isfinite(values).all():
        return False
    rises, falls = (values[1:] > values[:-1]).mean(), (values[1:] < values[:-1]).mean()
    return bool(max(rises, falls) >= 0.95)


def is_regular(values: Array) -> bool:
    """Whether ordered values have steps that change slowly, as on a spectrometer's axis."""
    if len(values) < 3 or not is_ordered(values):
        return False
    with np.errstate(all="ignore"):
        steps = np.diff(values)
        slack = 0.02 if len(values) < 8 else 0.15  # a long axis may be rounded coarsely
        return bool((np.abs(np.diff(steps)) <= slack * np.abs(steps[1:])).mean() >= 0.8)
