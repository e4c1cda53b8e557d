import io
import time
from zipfile import ZipFile

import pytest

from minerisk.messages import InputError
from minerisk.tables.export.writer import table_bytes
from minerisk.workflow.comparison import compare
from minerisk.workflow.methods import METHODS
from minerisk.workflow.simulated import simulate_gas


def test_one_job_runs_at_a_time_and_cancel_ends_its_process(client, start, register):
    table, _ = start(client, method="pca-de-svm")
    assert client.post(f"{table}/jobs/train").status_code == 204  # A double click.
    assert "Another training is running" in start(client)[1].json()["detail"]
    assert "Cancel the training first" in client.delete(table).json()["detail"]
    for address in ("/models", "/presets", "/results", "/results/1", table):
        assert "Running" in client.get(address).text
    process = client.app.state.workspace.runner.run.process
    client.post("/results/1/cancel")
    process.join()
    assert process.exitcode != 0
    assert [result.figures["state"] for result in register.results.all()] == ["cancelled"]
    assert len(register.models.all()) == 1


@pytest.mark.slow
def test_a_failure_is_shown_on_every_page_until_it_is_seen(client, connect, start, finish):
    table, _ = start(client, method="nonesuch")
    assert finish(client)["state"] == "failed"
    restarted = connect()
    assert "There is no method" in restarted.get("/presets").text
    restarted.post("/results/1/seen")
    assert "There is no method" not in restarted.get("/presets").text
    assert all("There is no method" in restarted.get(page).text for page in (table, "/results"))


def test_a_crash_is_told_even_if_that_cannot_be_stored(
    client, start, finish, register, monkeypatch
):
    def full_disk(*_, **__):
        raise InputError("There is no such page.")

    start(client)
    monkeypatch.setattr(register.results, "update", full_disk)
    client.app.state.workspace.runner.run.process.kill()
    assert "stopped unexpectedly" in finish(client)["message"]


@pytest.mark.slow
def test_a_comparison_gives_the_librarys_figures_and_outlives_a_restart(
    client, connect, upload, start, finish, register, gas_files
):
    chosen, past = ["lssvm", "pca-naive-bayes"], gas_files / "past.csv"
    table = upload("/tables/upload", "past.csv", past.read_bytes())
    start(client, "compare", table, skipped={name: name not in chosen for name in METHODS})
    expected = compare(past, preset="gas", methods=chosen)
    assert finish(client)["state"] == "done"
    figures, restarted = register.results.get(1).figures, connect()
    assert figures["method"] == expected.best
    assert figures["accuracy"] == expected.scores.accuracy.model_dump()
    for address in ("/results/1", "/results/1/html"):
        text = restarted.get(address).text
        assert all(f"{own.accuracy.estimate:.1%}" in text for own in expected.methods.values())
    names = ZipFile(io.BytesIO(restarted.get("/results/1/figures").content)).namelist()
    assert {"tables.xlsx", "correlations.svg", "accuracies.pdf"} <= set(names)


@pytest.mark.slow
def test_a_method_that_would_take_hours_says_so(client, upload, start):
    table = upload("/tables/upload", "long.csv", table_bytes(simulate_gas(8000, 0), ".csv"))
    start(client, table=table, method="de-svm")
    while not (job := client.get("/job").json())["warning"]:
        assert job["state"] == "running"
        time.sleep(0.2)
    assert "de-svm is slow" in job["warning"]
