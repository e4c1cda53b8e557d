"""One site's grade, and how it would move if one input changed while the others stayed."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby, islice, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from minerisk.messages import Message
from minerisk.tables.schema.factor_wording import template_header
from minerisk.tables.schema.factors import Factor
from minerisk.utils.text import shown
from minerisk.workflow.graded import Graded
from minerisk.workflow.model import Model

_STEPS = 41
_MOST_OPTIONS = 12
_MOST_SWEEPS = 30
_BEYOND_LIMIT = 0.05
"""How much of its length a band runs on past a legal limit."""

Span = tuple[float, float, float]
"""The lowest, median and highest value of the past sites."""
Cell = str | float


@dataclass(frozen=True)
class Field:
    """An input of the form: a choice among ``options``, or a number."""

    factor: Factor
    label: str
    options: dict[str, str]
    """From each option's value, which is the same in every language, to its label."""
    synonyms: list[str]
    """The preset's other words for the same options."""
    span: Span | None
    typical: str
    """Empty for a factor with a legal limit, since only a reading can show that it is kept."""
    limits: list[float]

    @property
    def heading(self) -> str:
        """The label with its unit."""
        return template_header(self.factor.model_copy(update={"name": self.label}))

    @property
    def ends(self) -> tuple[float, float] | None:
        """Of its band: the range of the past sites, and the legal limits."""
        if self.options or self.factor.formula or not self.span or self.span[0] == self.span[2]:
            return None
        low, _, high = self.span
        margin, factor = _BEYOND_LIMIT * (high - low), self.factor
        near = [limit + side for limit in self.limits for side in (-margin, margin)]
        lowest = -np.inf if factor.lowest is None else factor.lowest
        values = [low, high, *np.clip(near, lowest, factor.highest).tolist()]
        return min(values), max(values)

    def trials(self, own: Cell) -> list[Cell]:
        """The values to try, in order. The site's ``own`` is among them, and so is each limit."""
        if self.options:
            values = [*islice(self.options, _MOST_OPTIONS), *[own] * (own in self.options)]
            return list(dict.fromkeys(values))
        if self.ends is None:
            return []
        low, high = self.ends
        steps = {*np.linspace(low, high, _STEPS).tolist()}
        # A step on each side of a limit puts the change of grade exactly there.
        steps |= {x + side * 1e-9 * (high - low) for x in self.limits for side in (-1, 0, 1)}
        steps = {step for step in steps if low <= step <= high}
        if isinstance(own, float):
            steps |= {own, *np.linspace(own, np.clip(own, low, high), _STEPS // 4).tolist()}
        return [*sorted(steps)]


class Stretch(NamedTuple):
    """A part of a band: it ends half way between two trial values with different grades."""

    grade: str
    low: float
    high: float


@dataclass(frozen=True)
class Band:
    """The action grade at each trial value of one input."""

    grades: dict[Cell, str]
    marker: float | None
    """The site's own value, if that is a plain number."""

    @property
    def stretches(self) -> list[Stretch]:
        steps = [float(value) for value in self.grades]
        edges = [steps[0], *(a / 2 + b / 2 for a, b in pairwise(steps)), steps[-1]]
        parts = zip(self.grades.values(), pairwise(edges), strict=True)
        runs = ((grade, list(run)) for grade, run in groupby(parts, key=lambda part: part[0]))
        return [Stretch(grade, run[0][1][0], run[-1][1][1]) for grade, run in runs]


@dataclass(frozen=True)
class Answer:
    site: dict[str, Any]
    """The graded columns."""
    cautions: list[Message]
    fields: list[Field]
    faults: dict[str, str]
    """What is odd about a typed value, by factor."""
    bands: dict[str, Band]
    """By factor."""
    computed: dict[str, float]
    """What the formulas give, by factor."""


def fields(model: Model, lang: str) -> list[Field]:
    encoding = model.grader.encoder
    commonest = [
        seen[0] if seen and not ticked else ""
        for seen, ticked in zip(encoding.categories, encoding.tick_boxes, strict=True)
    ]
    spans, limits = model.ranges, dict[str, list[float]]()
    for limit in model.grader.limits:
        ends = (limit.at_least, limit.at_most)
        limits.setdefault(limit.column, []).extend(end for end in ends if end is not None)
    return [
        _field(f, spans.get(f.name), usual, limits.get(f.name, []), lang)
        for f, usual in zip(model.factors, commonest, strict=True)
    ]


def _field(factor: Factor, span: Span | None, usual: str, limits: list[float], lang: str) -> Field:
    first: dict[float, str] = {}
    for word, code in factor.codes.items():
        first.setdefault(code, word)
    words = [w for w in factor.codes if w in first.values() or factor.translations.get(w)]
    options = {category: category for category in factor.categories}
    options |= {word: factor.words(word).render(lang) for word in words}
    synonyms = [word for word in factor.codes if word not in (*options, *options.values())]
    if span:
        usual = first[min(first, key=lambda code: abs(code - span[1]))] if first else shown(span[1])
    typical = "" if limits or factor.formula else usual
    return Field(factor, factor.words().render(lang), options, synonyms, span, typical, limits)


def site_table(form: list[Field], values: Mapping[str, str]) -> pd.DataFrame:
    """The headers name the units, so that a small value is not taken for one in another unit."""
    typed = ((field, values.get(field.factor.name, "")) for field in form)
    return pd.DataFrame([{field.heading: field.options.get(text, text) for field, text in typed}])


def answer(model: Model, values: Mapping[str, str], lang: str) -> Answer:
    """Grade a site whose ``values`` are text, by factor name."""
    form, formulas = fields(model, lang), model.grader.formulas
    typed = [values.get(field.factor.name, "") for field in form]
    graded = model.assess(site_table(form, values))
    return Answer(
        site=graded.columns(lang).iloc[0].to_dict(),
        cautions=graded.cautions,
        fields=form,
        faults={cell.factor: cell.kind for cell in graded.matched.odd},
        bands=_bands(graded, form, typed),
        computed={
            model.factors[j].name: value
            for j in formulas.sources
            if not np.isnan(value := float(formulas.compute(j, graded.sites[0])))
        },
    )


def _bands(graded: Graded, form: list[Field], typed: list[str]) -> dict[str, Band]:
    """Each trial is graded as it would be alone."""
    model, numbers = graded.model, graded.sites[0]
    # A number goes in as it was read, since other rows' text could change how 1,500 reads.
    odd = {cell.factor for cell in graded.matched.odd}
    site: list[Cell] = [
        text
        if field.options or field.factor.name in odd or np.isnan(number) or not text
        else number
        for field, text, number in zip(form, typed, numbers.tolist(), strict=True)
    ]
    importance = [model.training.importance.get(name, 0) for name in model.training.features]
    leading = np.argsort(importance, kind="stable")[-_MOST_SWEEPS:].tolist()
    trials = {j: values for j in leading if (values := form[j].trials(site[j]))}
    rows = []
    for j, values in trials.items():
        # The factors that follow this one are emptied, so that they are computed anew.
        changed = np.where(np.arange(len(form)) == j, np.nan, numbers)
        emptied = np.isnan(model.grader.formulas.follow(numbers, changed)) & ~np.isnan(numbers)
        others = ["" if empty else cell for cell, empty in zip(site, emptied, strict=True)]
        rows += [site if v == site[j] else [*others[:j], v, *others[j + 1 :]] for v in values]
    if not rows:
        return {}
    table = pd.DataFrame(rows, columns=[field.heading for field in form]).infer_objects()
    swept = model.assess(table, reasons=False, independent=True)
    grades = (model.grades[action] for action in swept.predictions.action)
    return {
        form[j].factor.name: Band(
            dict(zip(values, grades, strict=False)),
            own if isinstance(own := site[j], float) else None,
        )
        for j, values in trials.items()
    }
