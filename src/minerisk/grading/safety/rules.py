"""The rules that flag a site, and that raise its action grade above the model's own."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from minerisk.grading import conformal
from minerisk.grading.safety.flags import FLAG_KINDS, DoubtfulCell, Flag, FlagKind
from minerisk.grading.safety.placeholders import code_cells
from minerisk.utils.array_types import Bools, Floats, Ints

if TYPE_CHECKING:
    from minerisk.grading.fitted import FittedGrader

USUALLY_EMPTY = 0.05
"""A factor empty in this share of past sites has had its gaps tested by the held-out rows."""
_TRIAL_ROWS = 10_000
_NO_MEASUREMENT: tuple[FlagKind, ...] = (
    "placeholder",
    "zero",
    "no unit",
    "other unit",
    "outside range",
)


def find_flags(grader: "FittedGrader", sites: Floats, cells: Sequence[DoubtfulCell]) -> list[Flag]:
    """Every flag of these sites, gravest first."""
    highest, missing = len(grader.grades) - 1, grader.encoder.missing(sites)
    # A value that follows from its sources is no slip, and its direction holds outside the range.
    directed = grader.signs != 0
    computed = grader.formulas.confirmed(sites) & directed
    novelty = grader.domain.novelty(
        sites, grader.encoder, grader.has_upper_limit, directed, computed
    )
    # An array has passed no reader, so it may hold codes, even ones that past sites had too.
    codes = code_cells(sites, grader.domain.cases, grader.encoder.numeric)
    known = (grader.encoder.empty_share < 1) & ~grader.encoder.tick_boxes
    mostly_missing = missing[:, known].sum(axis=1) > known.sum() / 2

    # Each cell gets one kind. What the reader knows of it says more than its number does.
    kinds = np.full(sites.shape, -1, dtype=np.int8)
    by_number: dict[FlagKind, Bools] = {
        "unseen category": missing,
        "missing": missing & np.isnan(sites),
        "outside range": novelty.beyond,
        "zero": novelty.beyond & (sites == 0),
        "placeholder": codes & ~novelty.beyond,
    }
    for kind, marked in by_number.items():
        kinds[marked] = FLAG_KINDS.index(kind)
    low, high = sites.copy(), sites.copy()
    for cell in cells:
        kinds[cell.row, cell.factor] = FLAG_KINDS.index(cell.kind)
        if not np.isnan(cell.low):
            low[cell.row, cell.factor], high[cell.row, cell.factor] = cell.low, cell.high

    # A value that may be no measurement in the model's unit is worth no more than an empty cell.
    suspect = np.isin(kinds, [FLAG_KINDS.index(kind) for kind in _NO_MEASUREMENT]) | novelty.beyond
    suspect &= ~np.isnan(sites) & ~computed
    emptied = grader.formulas.follow(sites, np.where(suspect, np.nan, sites))
    floor = np.maximum(
        _actions(grader, emptied, suspect),
        _worst_case(grader, sites, missing & ~mostly_missing[:, None], low, high),
    )
    flags = [
        *_legal_limits(grader, sites, low, high),
        *_mismatches(grader, sites, cells),
        Flag("far outside", np.flatnonzero(novelty.far), highest),
        Flag("mostly missing", np.flatnonzero(mostly_missing), highest),
        Flag("unusual combination", np.flatnonzero(novelty.combination)),
    ]
    for j in np.flatnonzero((kinds >= 0).any(axis=0)).tolist():
        for number in np.unique(kinds[kinds[:, j] >= 0, j]):
            kind, rows = FLAG_KINDS[number], np.flatnonzero(kinds[:, j] == number)
            unusable = kind in ("unreadable", "impossible")
            flags.append(Flag(kind, rows, highest if unusable else floor[rows], j))
    return sorted((f for f in flags if len(f.rows)), key=lambda f: FLAG_KINDS.index(f.kind))


def find_borderline(grader: "FittedGrader", probabilities: Floats, action: Ints) -> list[Flag]:
    """The sites that half the miss rate would raise. Many missed hazards are among them."""
    if grader.borderline_thresholds is None or grader.skill in ("none", "unknown"):
        return []
    rows = np.flatnonzero(conformal.actions(probabilities, grader.borderline_thresholds) > action)
    return [Flag("borderline", rows)] if len(rows) else []


def _legal_limits(
    grader: "FittedGrader", sites: Floats, low: Floats, high: Floats
) -> Iterator[Flag]:
    """For each reading, the gravest limit reached and any graver one that its range allows."""
    for column in dict.fromkeys(limit.column for limit in grader.limits):
        j = grader.encoder.names.index(column)
        named, doubted = np.zeros((2, len(sites)), dtype=bool)
        limits = [limit for limit in grader.limits if limit.column == column]
        for limit in sorted(limits, key=lambda limit: -grader.grades.index(limit.grade)):
            grade, reached = grader.grades.index(limit.grade), limit.reached(sites[:, j])
            possible = limit.reached(low[:, j]) | limit.reached(high[:, j])
            yield Flag("legal limit", np.flatnonzero(reached & ~named), grade, j, limit)
            named |= reached
            yield Flag(
                "possible limit", np.flatnonzero(possible & ~named & ~doubted), grade, j, limit
            )
            doubted |= possible
        yield Flag("sensor fault", np.flatnonzero(np.isnan(sites[:, j])), len(grader.grades) - 1, j)


def _mismatches(
    grader: "FittedGrader", sites: Floats, cells: Sequence[DoubtfulCell]
) -> Iterator[Flag]:
    """Values that disagree with their formula. The site is also graded with the computed ones."""
    corrected, wrong = grader.formulas.corrected(sites)
    if not len(rows := np.flatnonzero(wrong.any(axis=1))):
        return
    place = {row: k for k, row in enumerate(rows.tolist())}
    own = [cell._replace(row=place[cell.row]) for cell in cells if cell.row in place]
    floor = grader.predict(corrected[rows], own).action
    for j in grader.formulas.sources:
        yield Flag("mismatch", rows[wrong[rows, j]], floor[wrong[rows, j]], j)


def _actions(grader: "FittedGrader", sites: Floats, cells: Bools) -> Ints:
    """The action grade, by all the rules, of the sites with any of these cells; else 0."""
    actions = np.zeros(len(sites), dtype=np.intp)
    if len(rows := np.flatnonzero(cells.any(axis=1))):
        actions[rows] = grader.predict(sites[rows]).action
    return actions


def _worst_case(
    grader: "FittedGrader", sites: Floats, missing: Bools, low: Floats, high: Floats
) -> Ints:
    """The highest action grade that the missing and the inexact cells leave possible.

    The median alone would call a site safe when the one reading that matters is missing. So each
    such cell in turn is tried at values seen in training, and keeps the most dangerous, which
    also finds cells that matter together. A formula factor follows the values tried for its
    sources, and is tried by itself only if they leave it open.

    The value kept must not depend on a directed factor, or moving that factor towards danger could
    lead to a safer filling. So it is chosen on a copy of the site in which those are typical.
    """
    formulas = grader.formulas
    order = [*(j for j in range(sites.shape[1]) if j not in formulas.sources), *formulas.sources]
    worst, trial, inexact = np.zeros(len(sites), dtype=np.intp), sites.copy(), low < high
    for end in (low, high) if inexact.any() else ():
        # A range that reaches down to zero says nothing of a cell that was not measured.
        at_end = np.where((end >= 0) & (end < grader.domain.low), grader.domain.low, end)
        at_end = np.where(inexact & np.isfinite(end), at_end, sites)
        worst = np.maximum(worst, _actions(grader, formulas.follow(sites, at_end), inexact))
    open_cells = missing & ((grader.encoder.empty_share < USUALLY_EMPTY) | ~np.isnan(sites))
    open_cells |= inexact
    low, high = np.where(inexact, low, -np.inf), np.where(inexact, high, np.inf)
    signs, several = grader.signs, open_cells.sum(axis=1) > 1
    neutral = sites
    if signs.any() and several.any():
        neutral = np.where((signs != 0) & ~open_cells, grader.encoder.typical, sites)
        neutral = formulas.recomputed(neutral)
    for turn in (open_cells, open_cells & several[:, None]):
        for j in order:
            rows = np.flatnonzero(turn[:, j])
            if j in formulas.sources:
                before, now = (np.isnan(formulas.compute(j, s[rows])) for s in (sites, trial))
                rows = rows[inexact[rows, j] | now | ~before]
            if not len(rows):
                continue
            values = _past_values(grader, j)[:, None].clip(low[rows, j], high[rows, j])
            guided, dangers = several[rows] & signs.any(), []
            own, step = rows[guided], max(1, _TRIAL_ROWS // len(rows))
            for some in np.split(values, range(step, len(values), step)):
                filled = np.where(np.arange(sites.shape[1]) == j, some[..., None], trial[rows])
                chances = _followed_chances(grader, sites[rows], filled)
                actions = conformal.actions(chances, grader.thresholds).reshape(some.shape)
                worst[rows] = np.maximum(worst[rows], actions.max(axis=0))
                copies = np.where(open_cells[own], filled[:, guided], neutral[own])
                chances[np.tile(guided, len(some))] = _followed_chances(
                    grader, neutral[own], copies
                )
                dangers += [
                    *conformal.exceedance(chances).sum(axis=1).round(12).reshape(some.shape)
                ]
            trial[rows, j] = values[np.argmax(dangers, axis=0), np.arange(len(rows))]
            if formulas:
                trial[rows] = formulas.follow(sites[rows], trial[rows])
    return worst


def _followed_chances(grader: "FittedGrader", sites: Floats, trials: Floats) -> Floats:
    """The probabilities of several trials (trials x sites x factors), one trial after another."""
    return grader.probabilities(grader.formulas.follow(sites, trials).reshape(-1, sites.shape[1]))


def _past_values(grader: "FittedGrader", factor: int) -> Floats:
    """The values to try. A directed factor that feeds no formula needs only its dangerous end."""
    if (categories := grader.encoder.categories[factor]) is not None:
        return np.arange(len(categories), dtype=float)
    past = grader.domain
    if (sign := grader.signs[factor]) and not any(
        factor in s for s in grader.formulas.sources.values()
    ):
        return np.array([past.high[factor] if sign > 0 else past.low[factor]])
    inner = np.nanquantile(past.cases[:, factor], [0.05, 0.5, 0.95])
    return np.unique([past.low[factor], *inner, past.high[factor]])
