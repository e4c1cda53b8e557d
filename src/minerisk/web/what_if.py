"""One site's grade, and how it would move if one input changed while the others stayed."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

import numpy as np
import pandas as pd

from minerisk.messages import Message
from minerisk.tables.export.blank_workbook import template_header
from minerisk.tables.schema.factors import Factor
from minerisk.utils.array_types import Floats
from minerisk.utils.text import shown
from minerisk.workflow.model import Model

_STEPS = 41
_MOST_OPTIONS = 12
_MOST_SWEEPS = 30

Span = tuple[float, float, float]
"""The lowest, median and highest value of the past sites."""


@dataclass(frozen=True)
class Field:
    """An input of the form: a choice among ``options``, or a number."""

    factor: Factor
    label: str
    options: dict[str, str]
    """From each option's value, which is the same in every language, to its label."""
    span: Span | None
    typical: str
    """Empty for a factor with a legal limit, since only a reading can show that it is kept."""
    has_limit: bool

    @property
    def heading(self) -> str:
        """The label with its unit."""
        return template_header(self.factor.model_copy(update={"name": self.label}))

    def trials(self) -> list[str]:
        if self.factor.formula:
            return []  # It cannot change alone.
        if self.options:
            return list(islice(self.options.values(), _MOST_OPTIONS))
        if self.span is None or self.span[0] == self.span[2]:
            return []
        return [f"{value:.15g}" for value in np.linspace(self.span[0], self.span[2], _STEPS)]


@dataclass(frozen=True)
class Stretch:
    """Neighbouring trial values of one input that give the same action grade."""

    grade: str
    values: list[str]


@dataclass(frozen=True)
class Answer:
    site: dict[str, Any]
    """The graded columns."""
    cautions: list[Message]
    fields: list[Field]
    faults: dict[str, str]
    """What is odd about a typed value, by factor."""
    stretches: dict[str, list[Stretch]]
    """By field's heading."""
    computed: dict[str, float]
    """What the formulas give, by factor."""


def fields(model: Model, lang: str) -> list[Field]:
    encoding = model.grader.encoder
    commonest = [
        seen[0] if seen and not ticked else ""
        for seen, ticked in zip(encoding.categories, encoding.tick_boxes, strict=True)
    ]
    spans, limited = model.ranges, {limit.column for limit in model.grader.limits}
    return [
        _field(f, spans.get(f.name), usual, f.name in limited, lang)
        for f, usual in zip(model.factors, commonest, strict=True)
    ]


def _field(factor: Factor, span: Span | None, usual: str, has_limit: bool, lang: str) -> Field:
    words: dict[float, str] = {}
    for word, code in factor.codes.items():
        words.setdefault(code, word)
    options = {category: category for category in factor.categories}
    options |= {word: factor.words(word).render(lang) for word in words.values()}
    if span:
        usual = words[min(words, key=lambda code: abs(code - span[1]))] if words else shown(span[1])
    label = factor.words().render(lang)
    return Field(
        factor, label, options, span, "" if has_limit or factor.formula else usual, has_limit
    )


def answer(model: Model, values: Mapping[str, str], lang: str) -> Answer:
    """Grade a site whose ``values`` are text, by factor name."""
    form = fields(model, lang)
    typed = [values.get(field.factor.name, "") for field in form]
    # The headers name the units, so that a small value is not taken for one in another unit.
    site = {f.heading: f.options.get(text, text) for f, text in zip(form, typed, strict=True)}
    graded = model.assess(pd.DataFrame([site]))
    return Answer(
        site=graded.columns(lang).iloc[0].to_dict(),
        cautions=graded.cautions,
        fields=form,
        faults={cell.factor: cell.kind for cell in graded.matched.odd},
        stretches=_sweep(model, site, form, graded.sites[0]),
        computed={
            model.factors[j].name: value
            for j in model.grader.formulas.sources
            if not np.isnan(value := float(model.grader.formulas.compute(j, graded.sites[0])))
        },
    )


def _sweep(
    model: Model, site: dict[str, str], form: list[Field], numbers: Floats
) -> dict[str, list[Stretch]]:
    importance = [model.training.importance.get(name, 0) for name in model.training.features]
    leading = np.argsort(importance, kind="stable")[-_MOST_SWEEPS:]
    trials = {form[place].heading: form[place].trials() for place in leading}
    variants = []
    for place in leading:
        # The factors that follow this one are emptied, so that they are computed anew.
        changed = np.where(np.arange(len(form)) == place, np.nan, numbers)
        emptied = np.isnan(model.grader.formulas.follow(numbers, changed)) & ~np.isnan(numbers)
        name, others = (
            form[place].heading,
            site | {form[j].heading: "" for j in np.flatnonzero(emptied)},
        )
        variants += [others | {name: value} for value in trials[name]]
    if not variants:
        return {}
    # One odd value is repeated in most variants, which must not get them all refused.
    graded = model.assess(pd.DataFrame(variants), reasons=False, live=True)
    grades = (model.grades[action] for action in graded.predictions.action)
    return {
        name: _stretches(list(islice(grades, len(values))), values)
        for name, values in trials.items()
    }


def _stretches(grades: list[str], values: list[str]) -> list[Stretch]:
    runs = groupby(zip(grades, values, strict=True), key=lambda pair: pair[0])
    return [Stretch(grade, [value for _, value in run]) for grade, run in runs]
