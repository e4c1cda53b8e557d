"""Sentences for users, kept apart from their values so that they can be translated later."""

import gettext
import re
from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from io import BytesIO

from pydantic import BaseModel, SerializationInfo, SerializerFunctionWrapHandler, model_serializer

LANGUAGES = {"en": "English", "zh": "简体中文"}
_FIELD = re.compile(r"\{(\w+)\}")


@cache
def catalogue(lang: str) -> gettext.NullTranslations:
    """The gettext catalogue of a language, compiled from its .po file."""
    if lang not in LANGUAGES:
        raise InputError(
            "There is no language '{lang}'. Choose from: {known}.",
            lang=lang,
            known=", ".join(LANGUAGES),
        )
    if lang == "en":
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile

    compiled = BytesIO()
    with (files("minerisk") / "locale" / f"{lang}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


class Message(BaseModel, frozen=True):
    """An English template with ``{name}`` fields, and the values that fill them."""

    template: str
    values: Mapping[str, "str | Message"] = {}

    def render(self, lang: str = "en") -> str:
        # Not str.format: templates also come from model files, and must reach no attribute.
        def fill(field: re.Match[str]) -> str:
            value = self.values.get(field[1], field[0])
            return value if isinstance(value, str) else value.render(lang)

        return _FIELD.sub(fill, catalogue(lang).gettext(self.template))

    def __str__(self) -> str:
        return self.render()

    @model_serializer(mode="wrap")
    def _dump(self, whole: SerializerFunctionWrapHandler, info: SerializationInfo) -> object:
        """A dump with ``context={"lang": ...}`` holds plain sentences."""
        return self.render(info.context["lang"]) if info.context else whole(self)


Progress = Callable[[Message, float], None]
"""Told what is being done and the share that is finished. It may raise to stop the work."""


def say(template: str, /, **values: object) -> Message:
    """Make a message. The template must be a literal, so that the catalogue can list it."""
    return Message(
        template=template,
        values={name: v if isinstance(v, Message) else str(v) for name, v in values.items()},
    )


class InputError(ValueError):
    """The user's file or option is at fault. The command line exits with status 2."""

    def __init__(self, template: str, /, **values: object) -> None:
        self.message = say(template, **values)
        super().__init__(str(self.message))

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self.args, self.__dict__
