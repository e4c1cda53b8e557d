"""Grading a table of sites: the result as data, and the columns that show it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minerisk.grading import conformal
from minerisk.grading.explanation import sentences
from minerisk.grading.explanation.factor_display import FactorDisplay
from minerisk.grading.explanation.reasons import Reason, find_reasons
from minerisk.grading.fitted import FittedGrader, Predictions
from minerisk.grading.formulas.grade_rule import GradeRule, rule_flags
from minerisk.grading.output_columns import (
    ACTION,
    CAUTIONS,
    FLAGS,
    LIKELY,
    REASONS,
    SEPARATOR,
    SIMILAR,
    probability_column,
)
from minerisk.grading.safety.flags import FLAG_KINDS, DoubtfulCell, Flag
from minerisk.messages import Message, say
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.parallel import pool_on_all_cores

CHUNK_ROWS = 10_000
_TEXT = pa.large_string()
_Finding = TypeVar("_Finding", Flag, Reason)


@dataclass(eq=False, repr=False)
class Assessment:
    """What was found for each site. It holds no sentence until ``columns`` is asked for them."""

    grader: FittedGrader
    display: FactorDisplay
    predictions: Predictions
    found_reasons: list[Reason]
    similar: Ints
    """Sites x count: places among the past cases, nearest first."""
    cautions: list[Message]
    """What concerns the model or the whole table, and so no site in particular."""

    def __len__(self) -> int:
        return len(self.predictions.action)

    @cached_property
    def flags(self) -> pd.DataFrame:
        """A line for each flag: the site's ``row`` position, ``kind``, ``column`` and ``value``."""
        return self._lines(self.predictions.flags)

    @cached_property
    def reasons(self) -> pd.DataFrame:
        """A line for each reason, in the form of ``flags``. A site's main reason comes first."""
        return self._lines(self.found_reasons)

    def columns(self, lang: str = "en", decimals: int | None = None) -> pd.DataFrame:
        """The columns that grading adds to a table, with their sentences in one language."""
        grader, predicted = self.grader, self.predictions
        labels, chances = pd.array(grader.grades, dtype="str"), predicted.probabilities
        chances = rounded(chances, decimals) if decimals else chances
        of_flag = partial(sentences.flag_sentence, grader=grader, display=self.display)
        of_reason = partial(sentences.reason_sentence, display=self.display)
        columns = {
            LIKELY: labels.take(predicted.likely),
            ACTION: labels.take(predicted.action),
            **{probability_column(grade): chances[:, k] for k, grade in enumerate(grader.grades)},
            FLAGS: self._joined(predicted.flags, of_flag, lang),
            REASONS: self._joined(self.found_reasons, of_reason, lang),
            **({SIMILAR: self._similar_cases(lang)} if self.similar.shape[1] else {}),
            CAUTIONS: SEPARATOR.join(caution.render(lang) for caution in self.cautions),
        }
        return pd.DataFrame(columns, copy=False)

    def _values(
        self, findings: Sequence[_Finding], rows: Ints, owners: Ints
    ) -> NDArray[np.object_]:
        """For these rows of the findings: the cell as typed, a rule's grade, or a chance."""
        values = np.full(len(rows), "", dtype=object)
        factors = np.array([-1 if each.factor is None else each.factor for each in findings])
        for factor in np.unique(factors[factors >= 0]).tolist():
            if len(own := np.flatnonzero((factors == factor)[owners])):
                values[own] = self.display.values(factor, rows[own])
        for place in np.flatnonzero(factors < 0).tolist():
            finding, own = findings[place], np.arange(*np.searchsorted(owners, [place, place + 1]))
            if isinstance(finding, Flag) and finding.rule:
                values[own] = self.grader.grades[finding.rule[1]]
            elif finding.kind == "caution":
                values[own] = self._action_chances(rows[own])
        return values

    def _action_chances(self, rows: Ints) -> list[str]:
        tails = conformal.exceedance(self.predictions.probabilities[rows])
        chances = tails[np.arange(len(rows)), self.predictions.action[rows]].tolist()
        return [f"{chance:.0%}" if chance >= 0.01 else f"{chance:.1%}" for chance in chances]

    def _lines(self, findings: Sequence[_Finding]) -> pd.DataFrame:
        rows, owners = _flattened(findings)
        names = ["" if f.factor is None else self.display.names[f.factor] for f in findings]
        lines = {
            "row": rows,
            "kind": pd.array([each.kind for each in findings], dtype="str").take(owners),
            "column": pd.array(names, dtype="str").take(owners),
            "value": pd.array(self._values(findings, rows, owners), dtype="str"),
        }
        return pd.DataFrame(lines).sort_values("row", kind="stable", ignore_index=True)

    def _joined(
        self, findings: Sequence[_Finding], word: Callable[[_Finding], Message], lang: str
    ) -> object:
        """Each site's sentences, in the order of the findings."""
        rows, owners = _flattened(findings)
        parts = [word(each).render(lang).partition(sentences.VALUE) for each in findings]
        quotes = np.array([bool(part[1]) for part in parts], dtype=bool)[owners]
        values = np.full(len(rows), "", dtype=object)
        values[quotes] = self._values(findings, rows[quotes], owners[quotes])
        order = rows.argsort(kind="stable")
        before, after = (pa.array([p[k] for p in parts], _TEXT).take(owners[order]) for k in (0, 2))
        texts = pc.binary_join_element_wise(
            before, pa.array(values[order], _TEXT), after, pa.scalar("", _TEXT)
        )
        starts = np.append(0, np.bincount(rows, minlength=len(self)).cumsum())
        by_site = pa.LargeListArray.from_arrays(starts, texts)
        return pd.array(pc.binary_join(by_site, pa.scalar(SEPARATOR, _TEXT)), dtype="str")

    def _similar_cases(self, lang: str) -> object:
        past, grades = self.grader.domain, self.grader.grades
        named = {
            case: say(
                "row {row}: grade {grade}",
                row=past.case_names[case],
                grade=grades[past.case_grades[case]],
            ).render(lang)
            for case in np.unique(self.similar).tolist()
        }
        rows = self.similar.tolist()
        return pd.array([SEPARATOR.join(named[case] for case in row) for row in rows], dtype="str")


def assess(
    grader: FittedGrader,
    sites: Floats,
    display: FactorDisplay,
    *,
    cells: Sequence[DoubtfulCell] = (),
    cautions: Sequence[Message] = (),
    rules: Sequence[GradeRule] = (),
    reasons: bool = True,
    similar: int = 0,
) -> Assessment:
    """Grade sites in chunks, on every core if there are several chunks."""
    by_chunk: dict[int, list[DoubtfulCell]] = {}
    for cell in cells:
        chunk, row = divmod(cell.row, CHUNK_ROWS)
        by_chunk.setdefault(chunk, []).append(cell._replace(row=row))

    def graded(chunk: int) -> tuple[Predictions, list[Reason], Ints]:
        start = chunk * CHUNK_ROWS
        own = sites[start : start + CHUNK_ROWS]
        predicted = grader.predict(own, by_chunk.get(chunk, ()))
        why = find_reasons(grader, own, predicted) if reasons else []
        flags = [*predicted.flags, *rule_flags(rules, grader, own, predicted.action)]
        flags.sort(key=lambda flag: FLAG_KINDS.index(flag.kind))
        nearest = grader.domain.similar(own, grader.encoder, similar)
        return (
            predicted._replace(flags=_shifted(flags, start)),
            _shifted(why, start),
            nearest,
        )

    if len(sites) <= CHUNK_ROWS:
        parts = [graded(0)]
    else:
        with pool_on_all_cores() as pool:
            parts = list(pool.map(graded, range(-(-len(sites) // CHUNK_ROWS))))
    predictions, why, nearest = zip(*parts, strict=True)
    *arrays, flags = zip(*predictions, strict=True)
    joined = Predictions._make([*map(np.concatenate, arrays), [f for own in flags for f in own]])
    about_model = [
        text for skill, text in sentences.SKILL_CAUTIONS.items() if skill == grader.skill
    ]
    found = [reason for own in why for reason in own]
    return Assessment(grader, display, joined, found, np.vstack(nearest), [*about_model, *cautions])


def _flattened(findings: Sequence[Flag | Reason]) -> tuple[Ints, Ints]:
    """The rows of one finding after another, and for each row its finding's place."""
    rows: list[Ints] = [each.rows for each in findings]
    owners = np.repeat(np.arange(len(rows)), list(map(len, rows)) or 0)
    return np.concatenate([owners[:0], *rows]), owners


def _shifted(findings: list[_Finding], start: int) -> list[_Finding]:
    return [finding._replace(rows=finding.rows + start) for finding in findings]


def rounded(probabilities: Floats, decimals: int) -> Floats:
    """The largest takes up the rounding, so that each row still sums to 1."""
    shown = probabilities.round(decimals)
    largest = conformal.likeliest(probabilities)
    shown[np.arange(len(shown)), largest] += 1 - shown.sum(axis=1)
    return shown.round(decimals)
