"""What a header's words say about its column, in English and Chinese."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from minerisk.tables.parsing.units import split_unit

Subject = Literal["site", "place", "name", "record", "counter", "mine", "source", "remark"]
"""What a column names. A "place" may be one site or a whole mine; a "name" does not say of what."""

_LABEL = "no|nr|num|number|#|code|index|idx|id|name|tag|label"
_LABEL_ZH = "名称|名字|编号|序号|编码|代号|代码|名|号|id"
_NOUNS: dict[Subject, tuple[str, str]] = {
    "site": (
        "site|borehole|drillhole|hole|stope|goaf|tunnel|panel|station|sensor|"
        "(monitoring|measuring|measurement|survey|sampling) point|work(ing)? ?(place|face)",
        "工作面|采空区|空区|采场|钻孔|(监|观)?测(点|站)|站点|传感器|巷道|隧道",
    ),
    "place": ("location|locality|place", "(工程|项目|取样|监测|安装|测点)?(地点|位置)"),
    "mine": (
        "mine|colliery|project|country|region|province",
        "(所属)?(矿山|矿井|煤矿|矿区|工程|项目|地区)",
    ),
    "record": ("case|sample|specimen|record|row|serial|test|event", "样本|案例"),
    "source": (
        "source|data|dataset|database|literature|paper|study|reference|ref|citation|author|"
        "operator|inspector|engineer|earthquake",
        ".*(文献|作者|出处)|(数据|资料|案例|样本)?来源",
    ),
}
_ANY_NOUN = "|".join(english for english, _ in _NOUNS.values())
# The last noun counts: "Mine site" is a site. The first pattern that fits is taken.
_SUBJECTS: list[tuple[Subject, str]] = [
    ("remark", r"(.* )?(remark|comment|note)s?|备注|说明|附注"),
    *(
        (
            subject,
            rf"(?!data$|test$|event$)(name of( the)? )?(({_ANY_NOUN}|{_LABEL}|and|or)s? )*"
            rf"({english})s?( ({_LABEL}|and|or)s?)*|({chinese}) ?({_LABEL_ZH})?",
        )
        for subject, (english, chinese) in _NOUNS.items()
    ),
    ("site", r".*(孔号|点号)"),
    ("mine", r".*矿名"),
    ("record", r".*(样号|序号)|(survey|reading|inspection|message) id"),
    ("source", r"(file|user|surveyor|company|shift) (id|name)"),
    ("name", r"(?!.*(rock|soil|litho|method|type|support|mineral))(.* )?(id|name)s?"),
    ("name", r"(?!.*(岩|土|方法|类型|支护)).*(名称|名字|编号|编码|id)(?<![a-z]id)"),
    ("counter", rf"{_LABEL}|s n|sn|unnamed \d+|column [a-z]{{1,2}}|.* (no|nr|#)"),
]
_PATTERNS = [(subject, re.compile(pattern)) for subject, pattern in _SUBJECTS]
_IDENTIFIER = re.compile(r"(.* )?(id|name)|.*(名称|编号|编码)")


@lru_cache(maxsize=4096)
def header_words(header: str) -> str:
    """A header's words in lower case, without its unit: "SiteID" gives "site id"."""
    name = unicodedata.normalize("NFKC", split_unit(header)[0])
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return " ".join(re.findall(r"[^\W_]+|#", name[:100]))


@lru_cache(maxsize=4096)
def subject_of(header: str) -> Subject | None:
    words = header_words(header)
    if words.count(" ") > 7:
        return None
    return next((subject for subject, pattern in _PATTERNS if pattern.fullmatch(words)), None)


def says_identifier(header: str) -> bool:
    """Whether the header leaves no doubt, so that even 3.1 or 12A under it is a name."""
    return subject_of(header) is not None and bool(_IDENTIFIER.fullmatch(header_words(header)))
