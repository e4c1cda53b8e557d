"""The columns that grading adds to a table."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from minerisk.arrays import Floats
from minerisk.grading.flags import flags
from minerisk.grading.judgement import Judge
from minerisk.grading.reasons import reasons, similar_cases
from minerisk.grading.wording import Remark, Wording

CHUNK_ROWS = 20_000


def assess(
    judge: Judge,
    sites: Floats,
    wording: Wording,
    *,
    remarks: Sequence[Remark] = (),
    explain: bool = True,
    similar: int = 0,
    lang: str = "en",
) -> pd.DataFrame:
    """Grade sites in chunks. ``remarks`` are what the reader of their cells has to add."""
    by_chunk: dict[int, list[Remark]] = {}
    for remark in remarks:
        by_chunk.setdefault(remark.row // CHUNK_ROWS, []).append(remark)
    labels = pd.array(judge.grades, dtype="str")
    chunks = []
    for start in range(0, max(1, len(sites)), CHUNK_ROWS):
        rows = slice(start, start + CHUNK_ROWS)
        chunk, words = sites[rows], replace(wording, cells=wording.cells.iloc[rows])
        judged = judge(chunk)
        flagged = flags(judge, chunk, judged, words, lang)
        for row, message, highest in by_chunk.get(start // CHUNK_ROWS, ()):
            flagged[row - start].append(message.render(lang))
            if highest:
                judged.action[row - start] = len(labels) - 1
        why = reasons(judge, chunk, judged, words, lang) if explain else [[]] * len(chunk)
        columns = {
            "likely_grade": labels.take(judged.likely),
            "action_grade": labels.take(judged.action),
            **{f"p_{grade}": judged.probabilities[:, k] for k, grade in enumerate(judge.grades)},
            "flags": _joined(flagged),
            "reasons": _joined(why),
        }
        if similar and len(chunk):
            columns["similar_cases"] = _joined(similar_cases(judge, chunk, similar, lang))
        chunks.append(pd.DataFrame(columns, copy=False))
    return chunks[0] if len(chunks) == 1 else pd.concat(chunks, ignore_index=True)


def _joined(phrases: list[list[str]]) -> object:
    return pd.array(["; ".join(row) for row in phrases], dtype="str")
