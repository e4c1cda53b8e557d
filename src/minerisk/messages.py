"""Sentences for users, kept apart from their values so that they can be translated later."""

import hashlib
import re
from collections.abc import Callable, Mapping
from functools import cache, reduce
from pathlib import Path
from typing import NamedTuple

import polib
from pydantic import BaseModel, SerializationInfo, SerializerFunctionWrapHandler, model_serializer

LANGUAGES = {"en": "English", "zh": "简体中文"}
CATALOGUES = Path(__file__).parent / "locale"
_FIELD = re.compile(r"\{(\w+)\}")


class Catalogue(NamedTuple):
    """A language's sentences. Each has a key that stays the same when its English is reworded."""

    keys: dict[str, str]
    """By English template."""
    texts: dict[str, str]
    """By key. It also holds sentences that only the files of earlier releases use."""


@cache
def catalogue(lang: str) -> Catalogue:
    if lang not in LANGUAGES:
        raise InputError(
            "There is no language '{lang}'. Choose from: {known}.",
            lang=lang,
            known=", ".join(LANGUAGES),
        )
    entries = [] if lang == "en" else polib.pofile(str(CATALOGUES / f"{lang}.po"))
    return Catalogue(
        {entry.msgid: entry.msgctxt or "" for entry in entries},
        {entry.msgctxt or "": entry.msgstr for entry in entries},
    )


def first_key(template: str) -> str:
    """The key that a sentence is given when it first enters the catalogue."""
    return hashlib.sha256(template.encode()).hexdigest()[:8]


class Message(BaseModel, frozen=True):
    """An English template with ``{name}`` fields, and the values that fill them."""

    template: str
    values: Mapping[str, "str | Message"] = {}
    key: str = ""
    """Set in a stored message, whose template may have been reworded since."""
    translations: Mapping[str, str] = {}
    """By language, for text that brings its own translations, as a preset's does."""

    def render(self, lang: str = "en") -> str:
        # Not str.format: templates also come from model files, and must reach no attribute.
        def fill(field: re.Match[str]) -> str:
            value = self.values.get(field[1], field[0])
            return value if isinstance(value, str) else value.render(lang)

        keys, texts = catalogue(lang)
        template = texts.get(self.key or keys.get(self.template, "")) or self.template
        return self.translations.get(lang) or _FIELD.sub(fill, template)

    def __str__(self) -> str:
        return self.render()

    @model_serializer(mode="wrap")
    def _dump(self, whole: SerializerFunctionWrapHandler, info: SerializationInfo) -> object:
        """A dump with ``context={"lang": ...}`` holds plain sentences; any other is for storing."""
        if info.context:
            return self.render(info.context["lang"])
        return whole(self) | {"key": self.key or catalogue("zh").keys.get(self.template, "")}


Progress = Callable[[Message, float], None]
"""Told what is being done and the share that is finished. It may raise to stop the work."""


def say(template: str, /, **values: object) -> Message:
    """Make a message. The template must be a literal, so that the catalogue can list it."""
    return Message(
        template=template,
        values={name: v if isinstance(v, Message) else str(v) for name, v in values.items()},
    )


def paragraph(*sentences: Message) -> Message:
    return reduce(lambda a, b: say("{first} {second}", first=a, second=b), sentences)


def verbatim(text: str, translations: Mapping[str, str]) -> Message:
    """A user's own words, with whatever translations the user gave."""
    return Message(template="{text}", values={"text": text}, translations=translations)


class InputError(ValueError):
    """The user's file or option is at fault. The command line exits with status 2."""

    def __init__(self, template: str, /, **values: object) -> None:
        self.message = say(template, **values)
        super().__init__(str(self.message))

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self.args, self.__dict__
