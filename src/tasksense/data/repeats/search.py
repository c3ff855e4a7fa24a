"""Unmarked repeat scans: signals far closer to each other than to the rest of their class.

Seen from one scan, the distances to its class jump after the last of its repeats. A probe of a few
signals looks for such jumps, and only if it finds some are all the signals searched.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tasksense.core.arrays import Array, Indices, row_blocks
from tasksense.core.linalg import one_blas_thread
from tasksense.data.repeats.neighbours import cells, class_slices, nearest, sketch
from tasksense.data.repeats.scan_metric import scan_metric

_PROBES = 128
_MOST_REPEATS = 63
_FEW_REPEATS = 11
_FEW_SAMPLES, _MANY_SAMPLES = 6, 10  # in a class
_CANDIDATES = 32
_SIGNALS_PER_AXIS = 8
_COVARIANCE_SIGNALS = 2000
_RIDGE = 1e-4
_PLAIN_FACTOR = 20.0
_COMMON_FACTOR = 2.2  # for pairs; it is shared out over more repeats
_ALIKE = 4.5  # the top decile of the scatter over the bottom one
_LEAST_CLEAR = 0.2  # the share of a class that must show a jump for a lenient rule to apply to it

Probes = list[tuple[slice, Indices]]  # a class's rows, and some places among them


class _Sign(NamedTuple):
    """A jump of at least `factor` and `surprise` marks repeats if a `share` of signals has one.

    A graded series spreads further inside than it stands apart. So short of `_PLAIN_FACTOR`, the
    jump must also exceed the ratio of the farthest repeat to the nearest, to the power `evenness`.
    """

    factor: float
    surprise: float
    share: float
    evenness: float = 1
    most: int = _MOST_REPEATS


# The rarer the jumps, the plainer each must be.
_FAINT = _Sign(1.15, 4.0, 0.55, evenness=0.5, most=_FEW_REPEATS)
_USUAL = _Sign(1.6, 4.0, 0.45)
_EVEN = _Sign(2.2, 12.0, 0.02, evenness=3)
_OFTEN_EVEN = _EVEN._replace(share=0.1)  # a view that was fitted to the signals flatters a few
_TIGHT = _Sign(7.0, 6.0, 0.05, evenness=2)


class _View(NamedTuple):
    """The signals as `points` (n, d), and the `signs` that are trusted there in a few of them.

    A large cluster, of which its class has only a few, is a kind of sample and not one sample. Only
    a jump by `point_factor` shows otherwise.
    """

    points: Array
    signs: tuple[_Sign, ...] = ()
    point_factor: float = np.inf


@dataclass(frozen=True, eq=False)
class _Jumps:
    """For q `signals` of `classes`: their nearest `neighbours` (q, k), at `distances` (q, k).

    `factors` and `surprises` (q, k) are of the jump after each neighbour. A surprise is minus the
    log of the chance of that jump among independent signals.
    """

    signals: Indices
    classes: Indices
    neighbours: Indices
    distances: Array
    factors: Array
    surprises: Array

    @classmethod
    def of(cls, view: _View, own: slice, cell: Indices, queries: Indices, k: int) -> "_Jumps":
        """Of the `queries`, which are places in a `cell` of the class `own`.

        Where the density is even, l log(d[l + 1] / d[l]) are independent and exponential, with a
        mean that depends on the dimension (Hill's estimator). One of them is held against those
        that follow, so that the dimension drops out.
        """
        points, rows = view.points[own], own.start + cell
        points = points if len(cell) == len(points) else points[cell]
        indices, distances = nearest(points, queries, min(3 * k + 13, len(points) - 1))
        steps = np.diff(np.log(distances), axis=1)
        weighted = steps * np.arange(1, steps.shape[1] + 1)
        totals, width = weighted.cumsum(axis=1), min(k, steps.shape[1] - 1)
        counts = np.arange(1, width + 1)
        ends = np.minimum(3 * counts + 12, steps.shape[1])
        beyond = np.maximum(totals[:, ends - 1] - totals[:, :width], 1e-9)
        factors = np.exp(steps[:, :width])
        surprises = (ends - counts) * np.log1p(weighted[:, :width] / beyond)
        # The fewer such clusters a class has room for, the likelier they are kinds of sample.
        n_class, spreads = own.stop - own.start, distances[:, :width] / distances[:, :1]
        is_plain = factors >= np.minimum(spreads**2, _PLAIN_FACTOR)
        surprises *= (
            ((counts + 1) * _MANY_SAMPLES <= n_class)
            | (is_plain & ((counts <= _FEW_REPEATS) | ((counts + 1) * _FEW_SAMPLES <= n_class)))
            | (factors > view.point_factor)
        )

        def padded(values: np.ndarray, fill: float) -> np.ndarray:
            whole = np.full((len(queries), k), fill, values.dtype)
            whole[:, :width] = values[:, :width]
            return whole

        near = padded(rows[indices], 0), padded(distances, np.inf)
        classes = np.full(len(queries), own.start)
        return cls(rows[queries], classes, *near, padded(factors, 0), padded(surprises, 0))

    @classmethod
    def joined(cls, parts: list["_Jumps"]) -> "_Jumps":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def links(self, counts: Indices) -> Indices:
        """(2, m) each signal with each of its first `counts` (q,) neighbours."""
        query, place = np.nonzero(np.arange(self.neighbours.shape[1]) < counts[:, None])
        return np.stack([self.signals[query], self.neighbours[query, place]])


Rule = Callable[[_Jumps], Indices]  # (q,) how many neighbours of each signal are its repeats


def repeat_links(X: Any, rows: Indices, labels: Indices, known: Indices) -> Iterator[Indices]:
    """Arrays (2, m) of pairs of places in `rows` that hold scans of one sample.

    `X[rows]` are distinct signals, sorted by their `labels` and then by their hashes, which makes
    the result independent of their order in `X`. `known` (n,) are the groups found otherwise.
    """
    classes = [own for own in class_slices(labels) if own.stop - own.start >= 4]
    if not classes:
        return
    probes = _probes(classes)
    with one_blas_thread():
        views = _views(X, rows, labels, classes, probes)
        probed = [_probe(view, probes) for view in views]
    for view, jumps, offered in zip(views, probed, _rules(views, probed), strict=True):
        kept = [rule for rule, share in offered if _is_news(jumps, rule(jumps), share, known)]
        if kept:
            most = min(2 * max(int(rule(jumps).max()) for rule in kept) + 10, _MOST_REPEATS)
            for own in classes:
                yield from _search(view, own, kept, most)


def _probes(classes: list[slice]) -> Probes:
    starts = np.cumsum([0, *(own.stop - own.start for own in classes)])
    chosen = np.unique(np.linspace(0, starts[-1] - 1, _PROBES).astype(np.intp))
    parts = zip(
        classes, np.split(chosen, np.searchsorted(chosen, starts[1:-1])), starts, strict=False
    )
    return [(own, part - first) for own, part, first in parts if len(part)]


def _views(
    X: Any, rows: Indices, labels: Indices, classes: list[slice], probes: Probes
) -> list[_View]:
    """The signals as they are, under `scan_metric`, whitened by class, and above a noise floor."""
    points, spread = sketch(X, rows, labels)
    size = min(len(spread), len(rows) // _SIGNALS_PER_AXIS)
    views = [_View(points, (_EVEN, _TIGHT), point_factor=30)]
    if size < 2:
        return views
    whitened: Array = np.divide(points[:, :size], spread[:size], dtype=np.float32)
    pairs = []
    for own, some in probes:
        found = nearest(whitened[own], some, min(_CANDIDATES, own.stop - own.start - 1))[0]
        pairs.append(own.start + np.stack([some.repeat(found.shape[1]), found.ravel()]))
    metric = scan_metric(whitened, np.hstack(pairs)).astype(np.float32)
    views.append(_View(whitened @ metric, (_OFTEN_EVEN,)))
    views.append(_View(_whitened_by_class(whitened, classes), (_OFTEN_EVEN,)))
    loud = np.count_nonzero(spread > 2 * spread[-1])
    if 1 < loud < size:
        views.append(_View(points[:, :loud]))
    return views


def _whitened_by_class(points: Array, classes: list[slice]) -> Array:
    """A class that varies mostly along a few axes of its own shows its repeats along the others."""
    whitened = points.copy()
    for own in classes:
        size = min((own.stop - own.start) // _SIGNALS_PER_AXIS, points.shape[1])
        if size > 2:
            some = points[own][:_COVARIANCE_SIGNALS].astype(float)
            variances, axes = np.linalg.eigh(some.T @ some)
            scales = (variances + _RIDGE * variances[-1] + 1e-60) ** -0.5
            scales[:-size] = 0
            whitened[own] = points[own] @ (axes * scales / scales.max()).astype(np.float32)
    return whitened


def _probe(view: _View, probes: Probes) -> _Jumps:
    parts = [
        _Jumps.of(view, own, np.arange(own.stop - own.start), some, _MOST_REPEATS)
        for own, some in probes
    ]
    return _Jumps.joined(parts)


def _rules(views: list[_View], probed: list[_Jumps]) -> list[list[tuple[Rule, float]]]:
    """For each view, the rules to apply and the share of signals that each must link."""
    rules: list[list[tuple[Rule, float]]] = [
        [(partial(_before_jump, sign=sign), sign.share) for sign in view.signs] for view in views
    ]
    if lenient := _lenient_rule(probed):
        clearest, rule = lenient
        rules[1:] = [own if at == clearest else [] for at, own in enumerate(rules)][1:]
        rules[clearest].append((rule, _LEAST_CLEAR))
    return rules


def _lenient_rule(probed: list[_Jumps]) -> tuple[int, Rule] | None:
    """Where the data are mostly repeats: the view that shows them best, and the rule for it."""
    alike = {view: jumps for view, jumps in enumerate(probed) if _scatter_alike(jumps)}
    if not alike:
        return None

    def clearest(sign: _Sign) -> int | None:
        shares = {view: float(np.mean(_before_jump(one, sign) > 0)) for view, one in alike.items()}
        best = max(shares, key=shares.__getitem__)
        return best if shares[best] >= sign.share else None

    if (view := clearest(_USUAL)) is not None:
        return view, _within_scatter
    surprise, count, view = max((*_common_jump(jumps), view) for view, jumps in alike.items())
    if surprise:
        return view, partial(_before_common_jump, count=count)
    view = clearest(_FAINT)
    return None if view is None else (view, _before_faint_jump)


def _scatter_alike(jumps: _Jumps) -> bool:
    """Whether the signals that show a jump have scatter of one size, as one instrument gives.

    Mixtures of the same few substances cluster too, but some far more tightly than others.
    """
    counts = np.maximum(_before_jump(jumps, _USUAL), _before_jump(jumps, _FAINT))
    clear = np.flatnonzero(counts)
    if len(clear) < _LEAST_CLEAR / 2 * len(counts):
        return False
    sizes, classes = np.log(jumps.distances[clear, 0]), jumps.classes[clear]
    for label in np.unique(classes):
        sizes[classes == label] -= np.median(sizes[classes == label])
    factor = np.median(jumps.factors[clear, counts[clear] - 1])
    return bool(np.exp(np.ptp(np.quantile(sizes, [0.1, 0.9]))) <= max(_ALIKE, factor**0.5))


def _is_news(jumps: _Jumps, counts: Indices, share: float, known: Indices) -> bool:
    """Whether that `share` of the signals has repeats beyond the known groups."""
    first, second = known[jumps.links(counts)]
    new = np.repeat(1 / np.maximum(counts, 1), counts) @ (first != second)
    return bool(new + 1e-9 >= max(share * len(counts), 2))


def _before_jump(jumps: _Jumps, sign: _Sign) -> Indices:
    """The neighbours before each signal's largest jump of that kind."""
    spreads = np.minimum(jumps.distances / jumps.distances[:, :1], _PLAIN_FACTOR)
    least = (spreads**sign.evenness).clip(sign.factor, _PLAIN_FACTOR)
    factors = jumps.factors * ((jumps.factors >= least) & (jumps.surprises >= sign.surprise))
    factors = factors[:, : sign.most]
    return (factors.argmax(axis=1) + 1) * factors.any(axis=1)


def _within_scatter(jumps: _Jumps) -> Indices:
    """Where many signals show a jump, their scatter also finds the repeats of those that do not."""
    counts = _before_jump(jumps, _USUAL)
    clear = np.flatnonzero(counts)
    if len(clear) < _LEAST_CLEAR * len(counts):
        return np.zeros_like(counts)
    scatter = jumps.distances[clear, counts[clear] - 1]
    factor = float(np.median(jumps.factors[clear, counts[clear] - 1]))
    reach = float(np.median(scatter)) * min(factor**0.4, 3)
    counts[clear[scatter > 3 * reach]] = 0
    return np.maximum(counts, (jumps.distances <= reach).sum(axis=1))


def _before_faint_jump(jumps: _Jumps) -> Indices:
    """The nearer half of the repeats ties a sample together, and seldom ties it to the next."""
    counts = _before_jump(jumps, _FAINT)
    clear = np.flatnonzero(counts)
    if len(clear) < _LEAST_CLEAR * len(counts) or _is_grid(jumps):
        return np.zeros_like(counts)
    reach = np.median(jumps.distances[clear, counts[clear] - 1])
    return np.maximum((counts + 1) // 2, jumps.distances[:, 0] <= reach)


def _is_grid(jumps: _Jumps) -> bool:
    """Points on a grid share their jumps too, between runs of equal distances."""
    return bool((np.abs(np.median(jumps.factors[:, :_FEW_REPEATS], axis=0) - 1) < 1e-5).any())


def _common_jump(jumps: _Jumps) -> tuple[float, int]:
    """The median surprise and the place of a jump that most signals share, or zeros.

    Samples that nearly touch show no clear jumps, but equal numbers of scans put many small ones
    in one place. Among independent signals the median is log 2.
    """
    counts = np.arange(1, _FEW_REPEATS + 1)
    surprises, factors = np.median([jumps.surprises, jumps.factors], axis=1)[:, :_FEW_REPEATS]
    independent = np.minimum(len(jumps.signals), 2 * jumps.signals.max() / (counts + 1))
    surprises *= not _is_grid(jumps)
    surprises *= surprises > np.log(2) + 10 / np.sqrt(independent)
    surprises *= factors > _COMMON_FACTOR ** (1 / counts)
    return float(surprises.max()), int(counts[surprises.argmax()])


def _before_common_jump(jumps: _Jumps, count: int) -> Indices:
    """As `_before_faint_jump`, where most signals have `count` repeats."""
    if np.median(jumps.surprises[:, count - 1]) <= np.log(2):
        return np.zeros_like(jumps.signals)
    reach = np.median(jumps.distances[:, count - 1] * jumps.factors[:, count - 1])
    return (jumps.distances[:, : (count + 1) // 2] < reach).sum(axis=1)


def _search(view: _View, own: slice, rules: list[Rule], most: int) -> Iterator[Indices]:
    for cell in cells(view.points[own]):
        blocks = (np.arange(len(cell))[block] for block in row_blocks(len(cell), len(cell)))
        jumps = _Jumps.joined([_Jumps.of(view, own, cell, some, most) for some in blocks])
        yield jumps.links(np.max([rule(jumps) for rule in rules], axis=0))
