"""The columns that grading adds to a table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from minerisk.grading.conformal import likeliest
from minerisk.grading.explanation.factor_display import Remark, Wording
from minerisk.grading.explanation.flags import SKILL_FLAGS, flags
from minerisk.grading.explanation.reasons import reasons, similar_cases
from minerisk.grading.fitted import FittedGrader
from minerisk.messages import Message
from minerisk.utils.array_types import Floats
from minerisk.utils.parallel import pool_on_all_cores

CHUNK_ROWS = 10_000


def assess(
    grader: FittedGrader,
    sites: Floats,
    wording: Wording,
    *,
    remarks: Sequence[Remark] = (),
    everywhere: Sequence[Message] = (),
    explain: bool = True,
    similar: int = 0,
    lang: str = "en",
    decimals: int | None = None,
) -> pd.DataFrame:
    """Grade sites in chunks.

    ``remarks`` are what the reader of the cells has to add to some sites' flags, and
    ``everywhere`` what is added to all.
    """
    about_model = [SKILL_FLAGS[grader.skill]] if grader.skill in SKILL_FLAGS else []
    always = [message.render(lang) for message in (*about_model, *everywhere)]
    by_chunk: dict[int, list[Remark]] = {}
    for remark in remarks:
        by_chunk.setdefault(remark.row // CHUNK_ROWS, []).append(remark)
    labels = pd.array(grader.grades, dtype="str")

    def graded(start: int) -> pd.DataFrame:
        rows = slice(start, start + CHUNK_ROWS)
        chunk, words = sites[rows], replace(wording, cells=wording.cells.iloc[rows])
        predicted = grader.predict(chunk)
        own_remarks = by_chunk.get(start // CHUNK_ROWS, ())
        for remark in own_remarks:
            predicted.gaps[remark.row - start, remark.factor] = False
        flagged = flags(grader, chunk, predicted, words, lang)
        for row, _, message, least in own_remarks:
            flagged[row - start].append(message.render(lang))
            predicted.action[row - start] = max(predicted.action[row - start], least)
        why = reasons(grader, chunk, predicted, words, lang) if explain else [[]] * len(chunk)
        chances = (
            _rounded(predicted.probabilities, decimals) if decimals else predicted.probabilities
        )
        columns = {
            "likely_grade": labels.take(predicted.likely),
            "action_grade": labels.take(predicted.action),
            **{f"p_{grade}": chances[:, k] for k, grade in enumerate(grader.grades)},
            "flags": _joined([own + always for own in flagged] if always else flagged),
            "reasons": _joined(why),
        }
        if similar and len(chunk):
            columns["similar_cases"] = _joined(similar_cases(grader, chunk, similar, lang))
        return pd.DataFrame(columns, copy=False)

    if len(sites) <= CHUNK_ROWS:
        return graded(0)
    with pool_on_all_cores() as pool:
        return pd.concat(pool.map(graded, range(0, len(sites), CHUNK_ROWS)), ignore_index=True)


def _rounded(probabilities: Floats, decimals: int) -> Floats:
    """The largest takes up the rounding, so that each row still sums to 1."""
    rounded = probabilities.round(decimals)
    rounded[np.arange(len(rounded)), likeliest(probabilities)] += 1 - rounded.sum(axis=1)
    return rounded.round(decimals)


def _joined(phrases: list[list[str]]) -> object:
    return pd.array(["; ".join(row) for row in phrases], dtype="str")
