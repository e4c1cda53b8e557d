"""What a logger's status column says of a reading."""

import re
from collections.abc import Collection

import numpy as np

from minerisk.audit.header_words import header_words
from minerisk.forecasting.history import BAD, CALIBRATING, GOOD
from minerisk.tables.parsing.cells import cell_text
from minerisk.tables.parsing.column_types import distinct
from minerisk.tables.parsing.normalisation import label_key
from minerisk.tables.table import Table
from minerisk.utils.array_types import Ints

SWITCH_WORDS = {
    **dict.fromkeys(("on", "true", "yes", "y", "x", "run", "running", "开", "运行", "是"), 1.0),
    **dict.fromkeys(("off", "false", "no", "n", "stop", "stopped", "停", "停止", "关", "否"), 0.0),
}
_CALIBRATION = r"\b(cal|[ck]alib\w*|[ée]talonnage|span|zero(ing)?|bump)\b|标校|校准|调校|标定|校验"
_NOT_NOW = r"\b(due|overdue|needed|required|not?|done|complete\w*|ended|expired)\b|未|待|完成|到期"
_FAULT = (
    r"\b(bad|fault\w*|fail\w*|err(or)?|invalid|offline|off line|disconnected|timeout|lost|"
    r"no (data|signal|comms?)|not connected|(over|under|out of) ?range|saturat\w+|uncertain|"
    r"questionable|suspect|stale|frozen|stuck|st[öo]rung|fehler|maintenance(?! (due|required)))\b|"
    r"检修|故障|断线|离线|掉线|中断|无效|超量程|溢出|上溢|负漂"
)
_NO_FAULT = r"\bno (fault|err|fail)|无故障"
_STATUS_HEADER = re.compile(r"(.*?) ?(\b(status|state|quality|flags?|mode)( code)?|状态|质量)")
_CALIBRATION_HEADER = re.compile(rf"(.*?) ?(?:in )?(?:{_CALIBRATION})(?: flag| mode|中)?")


def status_subject(header: str) -> str | None:
    """The words that say whose status a column holds: "" for all sensors; None if it holds none."""
    words = header_words(header)
    found = _CALIBRATION_HEADER.fullmatch(words) or _STATUS_HEADER.fullmatch(words)
    return found[1] if found else None


def status_of(word: str, calibration: Collection[str] = ()) -> int:
    """``calibration`` holds the mine's own words or codes. Any unknown word is a good reading."""
    if label_key(word) in map(label_key, calibration):
        return CALIBRATING
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", word).casefold()))
    if re.search(_CALIBRATION, words) and not re.search(_NOT_NOW, words):
        return BAD if re.search(r"fail|失败", words) else CALIBRATING
    return BAD if re.search(_FAULT, words) and not re.search(_NO_FAULT, words) else GOOD


def read_statuses(table: Table, header: str, calibration: Collection[str]) -> Ints:
    places, cells = distinct(table.cells[header])
    words = [cell_text(cell) for cell in cells]
    found = [status_of(word, calibration) for word in words]
    if _CALIBRATION_HEADER.fullmatch(header_words(header)):
        ticked = (word == "1" or SWITCH_WORDS.get(label_key(word)) for word in words)
        found = [CALIBRATING if tick else own for tick, own in zip(ticked, found, strict=True)]
    return np.array(found, dtype=np.int8)[places]
