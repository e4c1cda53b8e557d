import json
import shlex
import sys

import pytest

from minerisk.cli import main
from minerisk.register.simulated import simulate_mine


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(words, status=0):
        monkeypatch.setattr(sys, "argv", ["minerisk", "register", *shlex.split(words)])
        with pytest.raises(SystemExit) as ending:
            main()
        out, errors = capsys.readouterr()
        assert ending.value.code == status, errors
        return json.loads(out) if "--json" in words else out + errors

    return command


def test_a_years_work_from_the_command_line(run, register, model, strict_model, survey, tmp_path):
    model.save("site.model")
    strict_model.save("strict.model")
    survey({"0012": 10, "B": 20}).to_csv("a.csv", index=False)
    survey({"0012": 30, "B": 20, "C": 8}).to_csv("b.csv", index=False)
    (tmp_path / "plan.dxf").write_bytes(simulate_mine().plan.data)
    assert "no register" in run("worklist mine.db", status=2)
    assert "no language" in run("add mine.db a.csv --model site.model --lang fr", status=2)
    run("add mine.db a.csv --model site.model --id Site --date 2025-12-01")
    assert "New sites: 1" in run("add mine.db b.csv --date 2026-12-01")
    assert run("worklist mine.db --json") == register.worklist().plain()
    changes = run("changes mine.db --json")["sites"]
    assert [(c["site"], c["before"], c["after"]) for c in changes] == [
        ("0012", "low", "high"),
        ("C", None, "low"),
    ]
    assert "Span (m): 10 m → 30 m" in run("changes mine.db")
    run("decide mine.db B --by QA --note wet --grade high --due 2020-01-01")
    assert "high (model: mid)" in run("worklist mine.db --only overdue")
    assert len(run("history mine.db 0012 --json")["sites"]) == 2
    run("outcome mine.db C --grade high --date 2026-12-24 --note fell")
    assert "fell" in run("check mine.db")
    assert "--yes" in run("adopt mine.db strict.model")
    assert run("adopt mine.db strict.model --yes --json")["adopted"]
    assert "Lines: 9" in run("plan mine.db plan.dxf")
    assert "北矿" in run("set mine.db --mine 北矿 --swap-xy --lang zh")
    for words in (
        "backup mine.db copy.db",
        "export mine.db -o all.xlsx",
        "changes mine.db -o c.csv",
    ):
        assert "Wrote" in run(words)
    assert "withdrawn" in run("withdraw mine.db 2")
    assert len(run("worklist copy.db --json")["sites"]) == 3
