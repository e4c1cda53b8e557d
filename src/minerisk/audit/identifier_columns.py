"""Columns that describe the record and not the ground: numbers, dates, names and remarks."""

import re
import unicodedata

import numpy as np
import pandas as pd

from minerisk.grading.feature_encoding import is_tick_box
from minerisk.messages import Message, say
from minerisk.tables.parsing.normalisation import header_key, label_key
from minerisk.tables.parsing.units import split_unit
from minerisk.tables.table import Table
from minerisk.utils.array_types import Floats, Ints

SIMULATED_HEADER, SIMULATED = "Data", "simulated"
"""The column, and the word in it, that mark a table as simulated."""

_SAMPLE = 5_000
_RECORD = (
    "site|mine|colliery|location|locality|place|project|borehole|hole|stope|goaf|tunnel|panel|"
    "station|sensor|case|sample|specimen|record|row|serial|test|event|earthquake|country|region|"
    "province|source|data|dataset|database|literature|paper|study|reference|ref|citation|author|"
    "operator|inspector|engineer"
)
_LABEL = "no|nr|num|number|#|code|index|idx|id|name"
_NAME = re.compile(
    rf"(?!data$|test$|event$)({_RECORD})s?( ({_RECORD}|{_LABEL}|and|or)s?)*"
    rf"|name of( the)? ({_RECORD})"
    r"|(?!.*(rock|soil|litho|method|type|support|mineral))(.* )?(id|name)s?"
    r"|(?!.*(岩|土|方法|类型|支护)).*(名称|名字|编号|序号|编码)"
    r"|.*(矿名|孔号|样号|文献|作者|出处)|(数据|资料|案例|样本)?来源|(工程|项目|取样|监测)?地点"
    r"|矿山|矿井|煤矿|矿区|工程|项目|位置|地区|工作面|采空区|采场|钻孔|测点|样本|案例"
)
_COUNTER = re.compile(rf"({_LABEL}|s n|sn|unnamed \d+|column [a-z]{{1,2}})|.* (no|nr|#)")
_REMARK = re.compile(r"(.* )?(remark|comment|note)s?|备注|说明|附注")
_DATE = re.compile(r"(.* )?(date|datetime|timestamp|date time|time stamp)( .*)?|.*(日期|时间戳)")
_CLOCK = re.compile(r"time|epoch|year|时间|时刻|年份")
_NAMED_VALUE = re.compile(
    r".*(\bet al\b|[a-z][,.]* \(?(19|20)\d\d\)?$|\bcolliery$|煤矿$)|(mine|site) \w{1,3}$",
    re.IGNORECASE,
)
_GRADES = re.compile(r"(likely|action)_grade( \(earlier.*\))?")
_BESIDE_GRADES = re.compile(
    rf"{_GRADES.pattern}|p_.+|(flags|reasons|similar_cases)( \(earlier.*\))?"
)


def exclusion_reason(table: Table, header: str, rows: Ints) -> Message | None:
    """Why a column should not be an input, judged on the rows that will be learned from."""
    words, kind = _words(header), table.kind(header)
    if _BESIDE_GRADES.fullmatch(header) and any(map(_GRADES.fullmatch, table.headers)):
        return say("It was written by an earlier grading.")
    if _marks_simulated(table, header):
        return say("It marks the table as simulated.")
    if is_date(table, header):
        return say("It is a date or time.")
    column = table.values[header].iloc[rows].dropna()
    if column.empty:
        return say("It is empty.")
    if (column == column.iloc[0]).all() and not is_tick_box(table.values[header].iloc[rows]):
        return say("It has the same value in every row.")
    if _REMARK.fullmatch(words):
        return say("It is free text.")
    if kind == "number":
        return _why_no_number(table, header, column)
    if _NAME.fullmatch(words) or _holds_names(column):
        return _name(column)
    if kind == "text" or (len(column) >= 8 and column.nunique() > 0.8 * len(column)):
        return say("It is free text, or a name that seldom repeats.")
    return None


def is_date(table: Table, header: str) -> bool:
    """Whether a column holds dates or times, as text or as numbers such as 20240105."""
    if table.kind(header) != "number":
        return table.kind(header) == "date"
    words, column = _words(header), table.values[header]
    if _DATE.fullmatch(words):
        return table.unit(header) is None or bool(column.min() > 1e8)
    if not _CLOCK.fullmatch(words):
        return False
    known = column.dropna()
    runs_on = known.is_monotonic_increasing or known.is_monotonic_decreasing
    return bool(runs_on or known.between(1800, 2200).all() or known.min() > 1e7)


def is_simulated(table: Table) -> bool:
    """Whether any of the table's rows is marked as simulated."""
    return any(_marks_simulated(table, h) for h in table.named(header_key(SIMULATED_HEADER)))


def _marks_simulated(table: Table, header: str) -> bool:
    return (
        header_key(header) == header_key(SIMULATED_HEADER)
        and table.kind(header) == "category"
        and SIMULATED in map(label_key, table.labels(header).labels)
    )


def _words(header: str) -> str:
    """A header's words in lower case, without its unit: "SiteID" gives "site id"."""
    name = unicodedata.normalize("NFKC", split_unit(header)[0])
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return " ".join(re.findall(r"[^\W_]+|#", name))


def _why_no_number(table: Table, header: str, column: pd.Series) -> Message | None:
    values, words = column.to_numpy(), _words(header)
    if table.unit(header) or (values != np.floor(values)).any():
        return None
    # NO is also a gas and "No." a count, so these words need values that hardly repeat.
    counts = _COUNTER.fullmatch(words) and column.nunique() > 0.9 * len(column)
    if counts or _counts_rows(table.values[header].dropna().to_numpy()):
        return say("It is a serial number.")
    return _name(column) if _NAME.fullmatch(words) else None


def _counts_rows(values: Floats) -> bool:
    """Whether whole numbers go up in ones, allowing for deleted, sorted and restarted rows."""
    distinct = np.unique(values)
    if len(values) < 5 or len(distinct) < len(values) / 4:
        return False
    in_place = np.mean(np.diff(values) == 1) >= 0.8 and len(distinct) >= 5
    shuffled = len(distinct) == len(values) >= 10 and np.mean(np.diff(distinct) == 1) >= 0.7
    return bool(in_place or shuffled)


def _holds_names(column: pd.Series) -> bool:
    """Whether most of the values cite a paper or name a mine."""
    labels = column.iloc[:_SAMPLE].unique()
    named = sum(_NAMED_VALUE.match(str(label)[:200]) is not None for label in labels)
    return len(labels) > 2 and named > 0.7 * len(labels)


def _name(column: pd.Series) -> Message:
    if column.nunique() > len(column) / 2:
        return say("It names a site or source.")
    return say("It names a site or source. Name it in --group to test on names not seen before.")
