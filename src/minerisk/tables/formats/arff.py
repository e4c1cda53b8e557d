"""The cells of an ARFF file.

SciPy's reader takes neither string attributes nor labels beyond ASCII, and gives no line numbers.
"""

import csv
import io
import re

import numpy as np
import pandas as pd

from minerisk.messages import InputError
from minerisk.tables.formats.sheet import Sheet
from minerisk.tables.formats.table_file import TableFile
from minerisk.tables.size_limits import check_shape

_RELATION = re.compile(r"(?:\s|%[^\n]*+)*+@relation\s", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))""", re.IGNORECASE)


def is_arff(file: TableFile) -> bool:
    return _RELATION.match(file.start) is not None


def read_arff(file: TableFile) -> Sheet:
    text, name = file.utf8(), file.name
    stripped = enumerate((line.decode().strip() for line in io.BytesIO(text)), start=1)
    lines = ((number, line) for number, line in stripped if line and not line.startswith("%"))
    headers = []
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line):
            headers.append("".join(attribute.groups("")))
    check_shape(name, text.count(b"\n") - 1, len(headers))
    rows = {number: _cells(line, len(headers), number, name) for number, line in lines}
    columns = [pd.Series(cells, dtype="str") for cells in zip(*rows.values(), strict=True)]
    return Sheet(columns, delimiter=",", declared=(headers, np.array(list(rows), dtype=np.intp)))


def _cells(line: str, width: int, number: int, name: str) -> list[str | None]:
    quote = min("'\"", key=lambda mark: line.index(mark) if mark in line else len(line))
    try:
        cells = next(csv.reader([line], quotechar=quote, escapechar="\\", skipinitialspace=True))
    except csv.Error:
        cells = []
    if len(cells) != width or line.startswith("{"):
        raise InputError(
            "Line {line} of {name} does not hold one value for each attribute. Sparse and "
            "weighted ARFF files are not read.",
            line=number,
            name=name,
        )
    return [None if cell.strip() == "?" else cell.strip() for cell in cells]
