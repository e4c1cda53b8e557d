import platform
import re
import shlex
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minerisk.utils.command_line import arguments, command_line


def on(system, words):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(platform, "system", lambda: system)
        return command_line(["minerisk", *words])


def test_ordinary_words_get_the_quotes_that_both_windows_shells_share():
    words = [
        "train",
        r"D:\矿 山\mine's.xlsx",
        "--ignore",
        "CH4 (%),CO (%),Cost ($),R&D",
        "--seed",
        "0",
    ]
    assert on("Windows", words) == (
        r"""minerisk train "D:\矿 山\mine's.xlsx" --ignore "CH4 (%),CO (%),Cost ($),R&D" --seed 0"""
    )


PIECES = [*"a \"'`$%!^&|;,(){}\\“”\n@#-", "PATH", "%PATH%", "$(calc)", "{U+0041}"]


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), max_size=3))
def test_any_words_come_back_and_none_can_run(words):
    assert shlex.split(on("Linux", words)) == ["minerisk", *words]
    command = on("Windows", words)
    assert not re.search(r'[`“”\n]|\$[\w({]|%PATH%|!PATH!|\\"', command)
    assert re.fullmatch(r"[\w -]*", re.sub(r'"[^"]*"', "", command))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [w.strip('"') for w in re.findall(r'"[^"]*"|\S+', command)])
        assert arguments() == words
