import io
import json
import sys

import pytest

from minerisk.cli import main

QUICK = {"train": ["--method", "lssvm"], "compare": ["--methods", "lssvm,pca-naive-bayes"]}


class Keyboard(io.TextIOWrapper):
    def isatty(self):
        return True


@pytest.fixture
def run(monkeypatch, capsys, tmp_path, past_sites):
    monkeypatch.chdir(tmp_path)
    past_sites.to_csv("words.csv", index=False)
    numbers = past_sites["risk"].map({"low": 3, "mid": 2, "high": 1})
    past_sites.assign(risk=numbers).to_csv("numbers.csv", index=False)

    def command(job, table, typed, stdin=Keyboard):
        words = ["minerisk", job, table, "--target", "risk", "--json", *QUICK[job]]
        monkeypatch.setattr(sys, "argv", words)
        monkeypatch.setattr(sys, "stdin", stdin(io.BytesIO(typed.encode()), encoding="utf-8"))
        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return command


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "table", "typed", "order"),
    [
        ("train", "numbers.csv", "\n \ndescending\n", ["3", "2", "1"]),
        ("compare", "words.csv", "low, mid，high\n", ["low", "mid", "high"]),
    ],
)
def test_a_terminal_is_asked_until_it_answers(run, job, table, typed, order):
    status, out, errors = run(job, table, typed)
    assert (status, list(json.loads(out)["grade_counts"])) == (0, order)
    assert errors.count("Type ") == typed.count("\n")
    assert "--grades" in json.loads(out)["provenance"]["command"]


@pytest.mark.parametrize("typed", ["\n", "yes\n"])
def test_there_is_no_default_answer(run, typed):
    assert run("train", "numbers.csv", typed)[:2] == (2, "")


def test_a_pipe_or_the_table_itself_is_never_taken_for_an_answer(run, tmp_path):
    piped = run("train", "numbers.csv", "ascending\n", stdin=io.TextIOWrapper)
    typed = run("train", "-", (tmp_path / "numbers.csv").read_text(encoding="utf-8"))
    for status, _, errors in (piped, typed):
        assert (status, "--grades" in errors, "Type " in errors) == (2, True, False)
