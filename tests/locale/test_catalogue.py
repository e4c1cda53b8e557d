import ast
import re
from pathlib import Path

import polib
import pytest

import minerisk
from minerisk.locale.update import extracted, update
from minerisk.messages import LANGUAGES, Message, first_key, say, verbatim

PACKAGE = Path(minerisk.__file__).parent
FIELDS_AND_OPTIONS = re.compile(r"\{\w+\}|--[a-z][a-z-]*")
each_language = pytest.mark.parametrize("lang", sorted(LANGUAGES.keys() - {"en"}))


@pytest.fixture(scope="module")
def messages():
    return extracted()


def translations(path):
    entries = polib.pofile(str(path))
    return {e.msgid: "" if e.fuzzy else e.msgstr for e in entries if not e.obsolete}


@each_language
def test_every_message_is_translated_and_none_is_left_over(lang, messages):
    translated = {key for key, text in translations(PACKAGE / f"locale/{lang}.po").items() if text}
    assert translated == set(messages), "run python -m minerisk.locale.update"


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


@each_language
def test_no_two_sentences_share_a_key(lang):
    keys = [entry.msgctxt for entry in polib.pofile(str(PACKAGE / f"locale/{lang}.po"))]
    assert None not in keys
    assert len(set(keys)) == len(keys)


def test_a_stored_sentence_keeps_its_chinese_whatever_its_english_says():
    stored = say("It is empty.").model_dump() | {"template": "An earlier wording."}
    message = Message.model_validate(stored)
    assert message.render("zh") == say("It is empty.").render("zh") != "It is empty."
    assert message.render("en") == "An earlier wording."


def test_a_sentence_that_files_may_hold_is_retired_with_its_translation(tmp_path):
    path = tmp_path / "zh.po"
    path.write_text('#, stored\nmsgctxt "key"\nmsgid "Old"\nmsgstr "旧"\n', encoding="utf-8")
    for _ in range(2):
        update(path, {"New": True})
    found = [(e.msgctxt, e.msgstr, bool(e.obsolete)) for e in polib.pofile(str(path))]
    assert found == [(first_key("New"), "", False), ("key", "旧", True)]


def test_a_users_words_bring_their_own_translation():
    words = verbatim("{safe}", {"zh": "安全"})
    assert (words.render("en"), words.render("zh")) == ("{safe}", "安全")
