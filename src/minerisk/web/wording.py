"""Messages in the words of the pages.

The workflow's messages name the command line's options. On a page, each option becomes the label
of the control that does the same, and the page offers that control beside the message. Only a
message's own text is changed, never a user's header or cell within it.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minerisk.messages import Message, say

LABELS = {
    "--sheet": say("Sheet"),
    "--encoding": say("Text encoding"),
    "--decimal": say("Decimal mark"),
    "--decimal point": say("Decimal point"),
    "--decimal comma": say("Decimal comma"),
    "--target": say("Grade column"),
    "--grades": say("Order of the grades"),
    "--preset": say("Preset"),
    "--ignore": say("Do not use"),
    "--keep": say("Always use"),
    "--rising": say("Higher is more dangerous"),
    "--falling": say("Lower is more dangerous"),
    "--free": say("No fixed direction"),
    "--group": say("Grouping column"),
    "--time-ordered": say("Readings in time order"),
    "--method": say("Method"),
    "--miss-rate": say("Miss rate"),
    "--seed": say("Seed"),
    "--change": say("What can be changed"),
    "--id": say("Site ID"),
    "--date": say("Date column"),
    "--similar-ids same": say("They are the same sites"),
    "--similar-ids different": say("They are different sites"),
    "`minerisk register outcome`": say("Add outcomes"),
    "--model": say("Model"),
    "`minerisk inspect`": say("Check the inputs"),
    "`minerisk check`": say("Check it"),
    "`minerisk register adopt`": say("Use it for the worklist"),
}
METHOD_TITLES = {
    "auto": say("The default model (recommended)"),
    "pca-de-svm": say("The goaf paper: PCA, and an SVM tuned by differential evolution"),
    "de-svm": say("An SVM tuned by differential evolution"),
    "ga-lssvm": say("The gas paper: an LS-SVM tuned by a genetic algorithm"),
    "grid-lssvm": say("An LS-SVM tuned on a grid"),
    "lssvm": say("An LS-SVM that is not tuned"),
    "pca-naive-bayes": say("PCA, and naive Bayes"),
    "pca-bp": say("PCA, and a back-propagation network"),
    "random-forest": say("A random forest"),
}
_OPTION = re.compile(
    r"`minerisk (?:inspect|check|register outcome|register adopt)`|--decimal (?:point|comma)|"
    r"--similar-ids (?:same|different)|(?<![a-z-])--[a-z][a-z-]*"
)
_PHRASES = [
    # A column is named in an option, but set to a choice in a list.
    (r"\bname (it|these columns) in (?=--ignore|--keep)", r"set \1 to "),
    (r"\bnamed in (?=--ignore|--keep)", "set to "),
    (r"\b(add|give) (?=--)", "choose "),
    (r"\bleave out (?=--)", "untick "),
    ("请加 ?(?=--)", "请选择"),
    ("给出 ?(?=--)", "选择"),
    ("不加 ?(?=--)", "不选"),
    ("已在 --ignore 中排除", "已设为 --ignore"),
    # An example of what to type.
    (r"[,，] ?(as in|如) ?--grades A,B,C", ""),
]
_HAN = "[\u3000-\u9fff\uff00-\uffef]"


def page_text(message: Message, lang: str) -> str:
    def label(option: re.Match[str]) -> str:
        known = LABELS.get(option[0])
        return f"“{known.render(lang) if known else option[0][2:].replace('-', ' ')}”"

    if lang in message.translations:
        return message.render(lang)
    text = Message(template=message.template, key=message.key).render(lang)
    if _OPTION.search(text):
        for typed, chosen in _PHRASES:
            text = re.sub(typed, chosen, text)
        text = re.sub(f"(?<={_HAN}) (?=“)|(?<=”) (?={_HAN})", "", _OPTION.sub(label, text))
    values = {
        name: page_text(value, lang) if isinstance(value, Message) else value
        for name, value in message.values.items()
    }
    return Message(template=text, values=values).render()


class Remedy(NamedTuple):
    control: str
    """The option's name, as a form's field has it."""
    columns: list[str]
    """The table's columns that the message is about."""


def remedies(message: Message, headers: Sequence[str] = ()) -> list[Remedy]:
    """The controls that a message points to."""
    parts = list(_parts(message))
    names = [name for part in parts for name in re.findall(r"--([a-z][a-z-]*)", part.template)]
    named = [part.values.get(field) for part in parts for field in ("column", "columns")]
    lists = [f", {value}, " for value in named if isinstance(value, str)]
    columns = [h for h in headers if any(f", {h}, " in text or f"'{h}'" in text for text in lists)]
    return [Remedy(name.replace("-", "_"), columns) for name in dict.fromkeys(names)]


def _parts(message: Message) -> Iterator[Message]:
    yield message
    for value in message.values.values():
        if isinstance(value, Message):
            yield from _parts(value)
