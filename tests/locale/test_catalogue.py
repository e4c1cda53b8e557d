import ast
import re
from pathlib import Path

import pytest
from babel.messages import pofile

import minerisk
from minerisk.locale.update import extracted, update
from minerisk.messages import LANGUAGES, say

PACKAGE = Path(minerisk.__file__).parent
FIELDS_AND_OPTIONS = re.compile(r"\{\w+\}|--[a-z][a-z-]*")
each_language = pytest.mark.parametrize("lang", sorted(LANGUAGES.keys() - {"en"}))


@pytest.fixture(scope="module")
def messages():
    return extracted()


def translations(path):
    with path.open("rb") as file:
        return {m.id: "" if m.fuzzy else m.string for m in pofile.read_po(file) if m.id}


@each_language
def test_every_message_is_translated_and_none_is_left_over(lang, messages):
    translated = {key for key, text in translations(PACKAGE / f"locale/{lang}.po").items() if text}
    assert translated == {m.id for m in messages if m.id}, "run python -m minerisk.locale.update"


@each_language
def test_a_translation_keeps_its_fields_and_options(lang):
    for english, text in translations(PACKAGE / f"locale/{lang}.po").items():
        if text:
            assert set(FIELDS_AND_OPTIONS.findall(text)) == set(FIELDS_AND_OPTIONS.findall(english))


def test_extraction_reads_code_and_templates(messages):
    assert "There is no language '{lang}'. Choose from: {known}." in messages
    assert "Could be {low} to {high} (95% interval)." in messages


def test_no_message_is_built_where_extraction_cannot_see_it():
    hidden = [
        f"{path.name}:{call.lineno}"
        for path in PACKAGE.rglob("*.py")
        for call in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(call, ast.Call)
        and getattr(call.func, "id", "") in ("say", "InputError")
        and not isinstance(call.args[0], ast.Constant)
        and path.name != "messages.py"
    ]
    assert hidden == []


def test_updating_keeps_translations_and_adds_what_is_new(tmp_path, messages):
    path = tmp_path / "zh.po"
    path.write_text(
        'msgid "Cancel"\nmsgstr "取消"\n\nmsgid "No longer said"\nmsgstr "旧"\n', encoding="utf-8"
    )
    assert update(path, messages) == len(messages) - 1
    after = translations(path)
    assert (after["Cancel"], after["Quit"]) == ("取消", "")
    assert "No longer said" not in after


def test_a_message_is_rendered_in_chinese_with_its_values():
    assert say("Sites: {count}", count=12).render("zh") == "样本数：12"
