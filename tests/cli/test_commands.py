import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import minerisk
from minerisk.cli import main
from minerisk.workflow.simulated import demo_sites

TRAIN = ["train", "past.csv", "--target", "risk", "--grades", "low,mid,high"]


@pytest.fixture(scope="module")
def model(past_sites):
    return minerisk.train(past_sites, "risk", grades="low,mid,high")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, past_sites, model):
    monkeypatch.chdir(tmp_path)
    past_sites.to_csv("past.csv", index=False)
    model.save("site.model")
    return tmp_path


@pytest.fixture
def run(monkeypatch, capsys):
    def command(*words):
        monkeypatch.setattr(sys, "argv", ["minerisk", *words])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return command


def process(*words, before="", **environment):
    code = f"{before}\nfrom minerisk.cli import main\nmain()"
    command = [sys.executable, "-c", code, *words]
    return subprocess.run(command, capture_output=True, env=os.environ | environment, check=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.slow
def test_train_prints_one_json_object_and_grades_as_the_library_does(run, model):
    status, out, errors = run(*TRAIN, "-o", "new.model", "--json")
    assert (status, json.loads(out)["accuracy"]) == (0, model.summary["accuracy"])
    assert "Fitting and testing" in errors
    assert run("grade", "new.model", "past.csv", "-o", "graded.csv")[:2] == (0, "")
    graded = pd.read_csv("graded.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(graded.iloc[:, 5:], model.grade("past.csv").iloc[:, 5:])


@pytest.mark.slow
def test_train_shows_the_order_and_the_account_but_no_search_score(run):
    status, out, _ = run(
        *TRAIN, "--method", "de-svm", "--kernel", "exponential", "--multiclass", "dag", "-o", "m"
    )
    summary = minerisk.load("m").training
    assert status == 0
    for text in ("low < mid < high", "Recall", "Always guessing", "kernel exponential, scheme dag"):
        assert text in out
    assert f"Accuracy {summary.accuracy.estimate:.1%}" in " ".join(out.split())
    assert summary.tuning.history[-1] != summary.accuracy.estimate


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "text"),
    [
        (["inspect", *TRAIN[1:]], "Eigenvalue"),
        (["compare", *TRAIN[1:], "--methods", "lssvm,pca-naive-bayes"], "Kappa"),
        (["check", "site.model", "past.csv"], "No site is left"),
    ],
)
def test_each_summary_prints_as_text_and_as_json(run, words, text):
    assert text in run(*words)[1]
    assert json.loads(run(*words, "--json")[1])["rows"] == 90


def test_a_graded_workbook_names_its_model(run, model):
    run("grade", "site.model", "past.csv", "-o", "graded.xlsx", "--report", "report.html")
    about = pd.read_excel("graded.xlsx", sheet_name=1, header=None, engine="openpyxl").to_string()
    assert minerisk.load("site.model").sha256 in about
    assert model.training.provenance.date in about


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["train", "past.csv", "--target", "risk", "-o", "m"], "--grades"),
        (["train", "past.csv", "--target", "rsk", "-o", "m"], "is 'risk'"),
        (["train", "absent.csv", "--target", "risk", "-o", "m"], "absent.csv"),
        ([*TRAIN, "-o", "past.csv"], "also an input"),
        ([*TRAIN, "-o", "m", "--report", "absent/r.html"], "no folder"),
        ([*TRAIN, "-o", "r.html", "--report", "r.html"], "cannot both be"),
        ([*TRAIN, "-o", "m", "--lang", "fr"], "no language 'fr'"),
        (["grade", "past.csv", "past.csv"], "not a minerisk model"),
        (["grade", "site.model", "past.csv", "-o", "site.model"], "also an input"),
        (["grade", "site.model", "past.csv", "-o", "graded.pdf"], ".xlsx"),
        (["check", "site.model", "past.csv", "--target", "rock"], "granite"),
        (["compare", *TRAIN[1:], "--protocol", "mine"], "no protocol"),
    ],
)
def test_bad_input_gets_one_message_status_2_and_no_output(run, folder, words, cause):
    before = contents(folder)
    status, out, errors = run(*words)
    assert (status, out, errors.count("Error:")) == (2, "", 1)
    assert cause in errors
    assert contents(folder) == before


def test_users_text_stays_text_in_the_terminal(run, past_sites):
    past_sites[:1].assign(Site="[red]x\x1b[2J").to_csv("new.csv", index=False)
    out = run("grade", "site.model", "new.csv")[1]
    assert "[red]x" in out
    assert "\x1b" not in out


@pytest.mark.slow
@pytest.mark.parametrize("console", ["gbk", "ascii"])
def test_it_works_whatever_the_locale_and_console(past_sites, console):
    past_sites[:3].assign(Site="采空区 ²😀").to_csv("new.csv", index=False)
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    words = ["grade", "site.model", "new.csv", "--lang", "zh", "--report", "r.html"]
    done = process(*words, PYTHONIOENCODING=console, **plain)
    assert done.returncode == 0
    assert "采空区".encode(console, "backslashreplace") in done.stdout


@pytest.mark.slow
def test_redirected_output_is_utf8_whatever_the_code_page():
    western = "import sys\nfor s in sys.stdout, sys.stderr: s.reconfigure(encoding='cp1252')"
    done = process("grade", "没有.model", "past.csv", "--lang", "zh", before=western)
    assert "没有.model" in done.stderr.decode()
    done = process("grade", "site.model", "past.csv", "--lang", "zh", before=western)
    assert "等级" in done.stdout.decode()


def test_a_model_whose_file_is_taken_during_training_is_saved_beside_it(run, monkeypatch):
    def replace(*_):
        raise PermissionError

    monkeypatch.setattr("minerisk.utils.files.RETRY_SECONDS", ())
    monkeypatch.setattr(Path, "replace", replace)
    status, _, errors = run(*TRAIN, "--method", "lssvm", "-o", "site.model")
    assert (status, "site-2.model" in errors) == (2, True)
    assert minerisk.load("site-2.model").training.method == "lssvm"
    assert minerisk.load("site.model").training.method == "auto"


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        [*TRAIN, "--method", "lssvm", "-o", "site.model"],
        ["grade", "site.model", "past.csv", "-o", "g.xlsx", "--force"],
    ],
)
@pytest.mark.parametrize(
    ("accident", "status"),
    [("os._exit(9)", 9), ("raise OSError(28, 'No space left on device')", 2)],
)
def test_a_kill_or_a_full_disk_mid_write_leaves_the_earlier_file_whole(
    folder, words, accident, status
):
    (folder / "g.xlsx").write_bytes(b"earlier")
    before = contents(folder)
    done = process(*words, before=f"import os\ndef fail(_): {accident}\nos.fsync = fail")
    assert done.returncode == status
    assert before.items() <= contents(folder).items()


@pytest.mark.slow
def test_grading_with_the_default_model_loads_neither_scikit_learn_nor_numba():
    report = "import atexit, sys; atexit.register(lambda: print(sorted(sys.modules)))"
    out = process("grade", "site.model", "past.csv", before=report).stdout.decode(errors="replace")
    assert "action_grade" in out
    assert not any(f"'{name}'" in out for name in ("sklearn", "numba", "clevercsv"))


@pytest.mark.slow
def test_training_the_default_model_loads_neither_scikit_learn_nor_matplotlib():
    report = "import atexit, sys; atexit.register(lambda: print(sorted(sys.modules)))"
    out = process(*TRAIN, "-o", "light.model", before=report).stdout.decode(errors="replace")
    assert "Accuracy" in out
    assert not any(f"'{name}'" in out for name in ("sklearn", "scipy.stats", "matplotlib"))


def test_help_loads_no_numerical_library():
    report = "import atexit, sys; atexit.register(lambda: print(sorted(sys.modules)))"
    out = process("--help", before=report).stdout.decode()
    assert "compare" in out
    assert not any(f"'{name}'" in out for name in ("numpy", "pandas", "sklearn", "pydantic"))


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("words", [["--help"], ["check", "site.model", "past.csv", "--json"]])
def test_standard_output_on_a_full_disk_gets_one_message(words):
    done = process(*words, before="import os; os.dup2(os.open('/dev/full', os.O_WRONLY), 1)")
    (line,) = done.stderr.decode().splitlines()
    assert (done.returncode, "standard output: No space" in line) == (2, True)


@pytest.mark.slow
def test_a_closed_pipe_ends_the_command_quietly():
    close = "import os; read, write = os.pipe(); os.close(read); os.dup2(write, 1)"
    done = process("grade", "site.model", "past.csv", before=close)
    assert (done.returncode, b"Error" in done.stderr) == (1, False)


@pytest.mark.slow
@pytest.mark.parametrize("step", ["os.fsync", "xlsxwriter.Workbook._store_workbook"])
def test_sigterm_while_saving_leaves_nothing_behind(folder, step):
    before = contents(folder)
    stop = f"import os, signal, xlsxwriter\n{step} = lambda _: signal.raise_signal(signal.SIGTERM)"
    words = ["grade", "site.model", "past.csv", "-o", "g.xlsx", "--report", "r.html"]
    done = process(*words, before=stop, TMPDIR=str(folder))
    assert (done.returncode, done.stderr) == (143, b"")
    assert contents(folder) == before


def test_the_terminal_names_sites_by_their_id_and_gives_a_caution_once(run, past_sites):
    new = past_sites[1:4].rename(columns={"noise": "noise (m)"})
    names = {"Mine": "North", "Date": "2026-03-01", "Site": ["S-1", "S-2", "S-3"]}
    new.assign(**names)[[*names, *new]].to_csv("new.csv", index=False)
    _, out, errors = run("grade", "site.model", "new.csv")
    assert [line.split()[1] for line in out.splitlines()] == ["Site", "S-1", "S-2", "S-3"]
    assert (out + errors).count("its unit in training is not known") == 1
    assert "Cautions" in errors and "Flagged for review: 0 of 3" in errors


QUICK = [*TRAIN, "--method", "lssvm"]
WRITERS = {
    "out.model": [*QUICK, "-o"],
    "out.csv": ["grade", "site.model", "past.csv", "-o"],
    "out.xlsx": ["grade", "site.model", "past.csv", "-o"],
    "out.html": ["grade", "site.model", "past.csv", "--report"],
    "train.html": [*QUICK, "--report"],
    "inspect.html": ["inspect", *TRAIN[1:], "--report"],
    "compare.html": ["compare", *TRAIN[1:], "--methods", "lssvm,pca-naive-bayes", "--report"],
    "blank.xlsx": ["template", "gas", "-o"],
    "out.toml": ["template", "gas", "-o"],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", WRITERS)
def test_only_force_replaces_a_users_file_and_own_output_needs_none(run, folder, past_sites, name):
    past_sites.to_excel("book.xlsx")
    users = folder / ("book.xlsx" if name.endswith((".xlsx", ".model")) else "past.csv")
    (folder / name).write_bytes(users.read_bytes())
    before = contents(folder)
    status, out, errors = run(*WRITERS[name], name)
    assert (status, out, contents(folder)) == (2, "", before)
    assert len(errors.splitlines()) == 1 and "--force" in errors
    assert run(*WRITERS[name], name, "--force")[0] == 0
    assert contents(folder)[name] != before[name]
    assert run(*WRITERS[name], name)[0] == 0


@pytest.mark.parametrize(
    ("first", "then"),
    [("out.xlsx", "blank.xlsx"), ("blank.xlsx", "out.xlsx"), ("out.csv", "out.model")],
)
def test_own_output_of_another_kind_is_not_replaced(run, first, then):
    assert [run(*WRITERS[job], first)[0] for job in (first, then)] == [0, 2]


def test_an_edited_preset_is_not_replaced(run, folder):
    assert [run("template", name, "-o", "my.toml")[0] for name in ("gas", "goaf")] == [0, 0]
    (folder / "my.toml").write_bytes((folder / "my.toml").read_bytes() + b"# Checked.")
    assert run("template", "goaf", "-o", "my.toml")[0] == 2


def test_the_training_table_is_kept_even_if_it_was_once_a_graded_table(run, folder):
    run("grade", "site.model", "past.csv", "-o", "records.csv")
    assert run("train", "records.csv", *QUICK[2:], "-o", "next.model")[0] == 0
    records = (folder / "records.csv").read_bytes()
    (folder / "renamed.csv").write_bytes(records)
    (folder / "records.csv").write_bytes(records + records.splitlines()[1])
    for name in ("records.csv", "renamed.csv"):
        status, _, errors = run("grade", "next.model", "past.csv", "-o", name)
        assert (status, "was trained on" in errors) == (2, True)


@pytest.mark.slow
def test_python_replaces_a_users_file_only_with_force(folder, model, past_sites):
    def train(**destination):
        minerisk.train(past_sites, "risk", grades="low,mid,high", method="lssvm", **destination)

    for write in (
        model.save,
        lambda path, **force: minerisk.write_report(path, model.training, **force),
        lambda path, **force: train(output=path, **force),
        lambda path, **force: train(report=path, **force),
    ):
        (page := folder / "notes.html").write_bytes(b"<!doctype html><p>minerisk</p>")
        with pytest.raises(minerisk.InputError, match="--force"):
            write(page)
        write(page, force=True)
        assert page.stat().st_size > 1000


def test_a_model_of_the_first_format_is_own_output(folder, model):
    stored = next((Path(__file__).parents[1] / "stored" / "format-1").glob("*.model"))
    (folder / "old.model").write_bytes(stored.read_bytes())
    model.save("old.model")
    assert minerisk.load("old.model").grades == model.grades


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "sentence"),
    [
        (["train"], "命令缺少"),
        (["trian"], "没有命令 'trian'。"),
        (["train", "past.csv", "--targte", "risk"], "是否想输入 --target"),
        (["train", "past.csv", "--seed", "x"], "'--seed' 的值无效"),
        (["train", "past.csv", "--json=1"], "不带值"),
        (["train", "my", "past.csv"], "多出了这些内容：past.csv"),
    ],
)
def test_a_usage_error_is_in_chinese(run, words, sentence):
    status, out, errors = run(*words, "--lang", "zh")
    assert (status, out) == (2, "") and sentence in errors and "Usage" not in errors


def test_a_chinese_template_can_be_filled_in_and_graded_again(run):
    for _ in range(2):
        assert run("template", "goaf", "-o", "blank.xlsx", "--lang", "zh")[0] == 0
        assert run("grade", "site.model", "past.csv", "-o", "out.xlsx", "--lang", "zh")[0] == 0
    assert pd.ExcelFile("out.xlsx").sheet_names == ["评级结果", "关于"]
    sheets = pd.read_excel("blank.xlsx", sheet_name=None, header=None)
    assert list(sheets) == ["样本", "填表说明"] and "浅孔" in sheets["填表说明"].values
    filled = demo_sites("goaf", lang="zh").drop(columns="Data")
    assert list(filled) == sheets["样本"].iloc[0].tolist()
    summary = minerisk.inspect(filled, preset="goaf")
    assert summary.plain()["ready"] and summary.columns[0].role == "site"
