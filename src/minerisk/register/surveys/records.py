"""Turning a graded table into records, and reading a record's inputs back."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from minerisk.audit.identifier_columns import is_simulated
from minerisk.grading import conformal
from minerisk.grading.explanation.reasons import log_odds
from minerisk.grading.output_columns import FLAGS, REASONS
from minerisk.grading.safety.flags import OUTSIDE
from minerisk.messages import LANGUAGES, Message, say
from minerisk.register.entries import MovedFactor
from minerisk.register.storage.database import Connection, to_json
from minerisk.register.storage.models import StoredModel
from minerisk.register.surveys.reading import Place, unpack_table
from minerisk.tables.parsing.column_types import as_text
from minerisk.tables.table import Table
from minerisk.utils.text import shown
from minerisk.workflow.graded import Graded


class Visit(NamedTuple):
    """A site on a date, and its row's position in the survey."""

    site_id: int
    date: str
    position: int
    place: Place


class Records:
    """A graded table's rows in their stored form. Make it before the file is locked."""

    def __init__(self, graded: Graded) -> None:
        predicted, chances = graded.predictions, graded.predictions.probabilities
        legal = predicted.demanded("legal limit", "possible limit")
        expected = conformal.exceedance(chances)[:, 1:].sum(axis=1)
        figures = (
            *(predicted.action, predicted.likely, predicted.floor, legal),
            *(predicted.flagged(), predicted.flagged(*OUTSIDE)),
            np.maximum(expected, predicted.demanded("legal limit")) / max(chances.shape[1] - 1, 1),
            log_odds(chances),
        )
        self._figures = list(zip(*(column.tolist() for column in figures), strict=True))
        self._probabilities = chances.round(9).tolist()
        worded = {lang: graded.columns(lang) for lang in LANGUAGES}
        self._sentences = {
            lang: c[[FLAGS, REASONS]].to_numpy().tolist() for lang, c in worded.items()
        }
        self.inputs = _inputs(graded)
        trust = graded.model.training.trust
        self.cautions = [
            *[trust.headline] * (trust.level != "clear"),
            *graded.cautions,
            *[say("the survey is simulated")] * is_simulated(graded.table),
        ]

    def store(self, db: Connection, survey_id: int, model_id: int, visits: Sequence[Visit]) -> None:
        first = db.execute("SELECT ifnull(max(id), 0) + 1 FROM records").fetchone()[0]
        db.executemany(
            f"INSERT INTO records VALUES ({', '.join('?' * 18)})",
            (
                (number, site_id, date, survey_id, row, model_id, *self._figures[row], *place)
                for number, (site_id, date, row, place) in enumerate(visits, first)
            ),
        )
        db.executemany(
            "INSERT INTO record_details VALUES (?, ?, ?, ?)",
            (
                (
                    number,
                    self.inputs[row],
                    str(self._probabilities[row]),
                    to_json({lang: own[row] for lang, own in self._sentences.items()}),
                )
                for number, (_, _, row, _) in enumerate(visits, first)
            ),
        )
        cautions = to_json([caution.model_dump() for caution in self.cautions])
        db.execute("REPLACE INTO cautions VALUES (?, ?, ?)", [survey_id, model_id, cautions])


def _inputs(graded: Graded) -> list[str]:
    """For each row, a JSON list with each factor's value in the model's unit, or null.

    Where the cell says more, as "mixed" or ">5" does, the entry is the value and the cell's text.
    """
    matched, columns = graded.matched, dict[str, list[Any]]()
    for factor in graded.model.factors:
        values = matched.values[factor.name].astype(object)
        own = values.where(values.notna(), None).tolist()
        # Rounded, so that a change of unit is not taken for a change in the ground.
        own = [float(f"{value:.12g}") if isinstance(value, float) else value for value in own]
        if factor.codes:
            typed = as_text(graded.table.cells[matched.headers[factor.name]]).tolist()
            own = [list(pair) for pair in zip(own, typed, strict=True)]
        columns[factor.name] = own
    for cell in matched.odd:
        own = columns[cell.factor]
        own[cell.row] = [_value(own[cell.row]), cell.text]
    return [to_json(row) for row in zip(*columns.values(), strict=True)]


def _value(entry: Any) -> Any:
    return entry[0] if isinstance(entry, list) else entry


def input_values(inputs: str) -> list[Any]:
    return [_value(entry) for entry in json.loads(inputs)]


def input_texts(inputs: str, model: StoredModel) -> dict[str, str]:
    return {
        name: entry[1]
        if isinstance(entry, list)
        else f"{shown(entry, digits=9)} {unit if unit and entry is not None else ''}".strip()
        for (name, unit), entry in zip(model.factors, json.loads(inputs), strict=True)
    }


def moved_factors(
    before: str, before_model: StoredModel, after: str, after_model: StoredModel
) -> list[MovedFactor]:
    """The inputs that differ, among those that both models read in one unit."""
    earlier = dict(zip(before_model.factors, input_values(before), strict=True))
    old_texts, new_texts = input_texts(before, before_model), input_texts(after, after_model)
    sizes = {}
    for factor, new in zip(after_model.factors, input_values(after), strict=True):
        if (old := earlier.get(factor, new)) != new:
            numbers = isinstance(old, float) and isinstance(new, float)
            sizes[factor[0]] = abs(new - old) / (abs(new) + abs(old)) if numbers else 1.0
    return [
        MovedFactor(factor=name, before=old_texts[name], after=new_texts[name])
        for name in sorted(sizes, key=lambda name: -sizes[name])
    ]


def only_gaps(before: str, after: str) -> bool:
    """Whether two records' inputs differ only in values that one of them lacks."""
    old, new = input_values(before), input_values(after)
    moved = [pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]]
    return len(old) == len(new) and bool(moved) and all(None in pair for pair in moved)


def stored_table(db: Connection, survey_id: int) -> Table:
    query = "SELECT name, cells FROM surveys WHERE id = ?"
    return unpack_table(*db.execute(query, [survey_id]).fetchone())


def distinct(messages: Iterable[Message]) -> list[Message]:
    return list({str(message): message for message in messages}.values())
