import re

import pytest

from minerisk.locale.update import extracted
from minerisk.messages import LANGUAGES, Message, say
from minerisk.web.wording import METHOD_TITLES, page_text, remedies
from minerisk.workflow.methods import METHODS


@pytest.mark.slow
@pytest.mark.parametrize("lang", LANGUAGES)
def test_no_sentence_names_an_option_on_a_page(lang):
    for template in extracted():
        message = Message(template=template)
        assert not re.search("--[a-z]", page_text(message, lang))
        if "--" not in template and "`" not in template:
            assert page_text(message, lang) == message.render(lang)


def test_every_method_has_a_title():
    assert tuple(METHOD_TITLES) == METHODS


def test_an_option_becomes_its_control_but_the_users_words_stay():
    cause = say(
        "{name} has several sheets with data: {sheets}. Choose one with --sheet.",
        name="--keep {sheets}.xlsx",
        sheets="'A', 'B'",
    )
    message = say("{table}: {cause}", table="t", cause=cause)
    assert page_text(message, "en") == (
        "t: --keep {sheets}.xlsx has several sheets with data: 'A', 'B'. Choose one with “Sheet”."
    )
    assert page_text(message, "zh").endswith("请用“工作表”选择一个。")
    assert remedies(message) == [("sheet", [])]


def test_a_remedy_knows_the_columns_that_it_is_for():
    one = say("'{column}' is in both --ignore and --keep.", column="Span 2")
    assert remedies(one, ["Span", "Span 2"]) == [("ignore", ["Span 2"]), ("keep", ["Span 2"])]
    several = say("Name these columns in --keep: {columns}.", columns="A, C")
    assert remedies(several, ["A", "B", "C"]) == [("keep", ["A", "C"])]
