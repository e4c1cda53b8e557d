import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import minerisk
from minerisk.cli.app import app


def run(*words):
    done = CliRunner().invoke(app, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


@pytest.mark.slow
def test_from_two_files_to_a_replay_a_check_and_a_watch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = minerisk.simulate_longwall(10)
    for name, part in (("day1", log[:400]), ("day2", log[400:900]), ("later", log[900:])):
        part.to_csv(f"{name}.csv", index=False)
    options = ["--sensor", "CH4 return", "--limits", "0.8,1.5", "--horizon", "3min"]
    summary = json.loads(run("forecast", "day*.csv", *options, "-o", "face.model", "--json"))
    same = minerisk.forecast(log[:900], "CH4 return", [0.8, 1.5])
    assert summary["rows"] == 900 and summary["by_limit"] == same.summary["by_limit"]

    run("grade", "face.model", "later.csv", "-o", "replay.csv", "--report", "replay.html")
    replay = pd.read_csv("replay.csv")
    assert list(replay["p_0"]) == list(same.grade(log[900:])["p_0"])
    assert "Quiet time in alarm" in (tmp_path / "replay.html").read_text(encoding="utf-8")
    assert "平静时段" in run("check", "face.model", "later.csv", "--lang", "zh")
    lines = run("watch", "face.model", "later.csv", "--once", "--json").splitlines()
    assert [int(json.loads(line)["action_grade"]) for line in lines] == list(replay["action_grade"])
