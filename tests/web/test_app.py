import html
import io
import mimetypes
import time

import openpyxl
import pandas as pd
import pytest

from minerisk.tables.export.writer import table_bytes
from minerisk.web import what_if
from minerisk.web.workspace import LRUStore, NotFound
from minerisk.workflow.simulated import simulate_gas

GAS = {"preset": "gas", "grades": list("01234"), "confirmed": True, "seed": "3"}
SITE = {"Dust": "4", "Temperature": "23", "Wind speed": "2", "Gas concentration": "0.6"}


def upload(client, address, name, data):
    reply = client.post(address, params={"name": name}, content=data)
    assert reply.status_code == 200, reply.text
    return reply.json()["next"]


def start(client, **changes):
    table = client.post("/tables/demo/gas").json()["next"]
    return table, client.post(f"{table}/training", json=GAS | changes)


def test_the_library_command_line_and_app_give_identical_grades(
    client, finish, minerisk, gas_files, gas_model, tmp_path
):
    past, new = gas_files / "past.csv", gas_files / "new.csv"
    library = gas_model.grade(new)

    model, graded = tmp_path / "cli.model", tmp_path / "cli.csv"
    assert minerisk("train", past, "--preset", "gas", "--seed", 3, "-o", model).returncode == 0
    assert minerisk("grade", model, new, "-o", graded).returncode == 0

    table = upload(client, "/tables/upload", "past.csv", past.read_bytes())
    client.post(table, json={"preset": "gas"})
    assert client.post(f"{table}/training", json=GAS).status_code == 204
    trained = finish(client, table)["next"]
    result = upload(client, f"{trained}/upload", "new.csv", new.read_bytes())
    from_app = client.get(f"{result}/csv").content
    assert from_app == graded.read_bytes()

    rows = pd.read_csv(new).to_dict("records")
    from_api = pd.DataFrame(client.post("/api/grade", json={"rows": rows}).json()["rows"])
    from_file = pd.read_csv(io.BytesIO(from_app), dtype=str, keep_default_na=False)
    assert library["action_grade"].nunique() > 2
    for door in (from_api, from_file):
        for name in library.loc[:, "likely_grade":]:
            kind = float if name.startswith("p_") else str
            assert door[name].astype(kind).tolist() == library[name].astype(kind).tolist()


def test_training_needs_a_confirmed_order(client):
    _, reply = start(client, confirmed=False)
    assert (reply.status_code, "confirm the order" in reply.json()["detail"]) == (422, True)


def test_a_confirmed_order_does_not_carry_over_to_another_column(client):
    table = upload(client, "/tables/upload", "t.csv", b"x,a,b\n1.5,1,2\n2.5,2,1\n4,1,2\n")
    order = {"target": "a", "grades": ["1", "2"], "confirmed": True}
    client.post(table, json={"target": "a"})
    assert 'id="confirmed" checked' in client.post(table, json=order).text
    assert 'id="confirmed" checked' not in client.post(table, json=order | {"target": "b"}).text


def test_one_training_runs_at_a_time_and_cancel_ends_its_process(client, finish):
    table, _ = start(client, method="pca-de-svm")
    assert "already being trained" in start(client)[1].json()["detail"]
    assert "is being trained" in client.get("/").text
    process = client.app.state.workspace.trainer.run.process
    client.delete(f"{table}/training")
    assert finish(client, table)["state"] == "cancelled"
    process.join()
    assert process.exitcode != 0
    assert client.app.state.workspace.models.newest_first() == []


def test_a_refusal_or_a_crash_in_training_is_told(client, finish):
    run = finish(client, start(client, method="nonesuch")[0])
    assert (run["state"], "nonesuch" in run["message"]) == ("failed", True)
    table, _ = start(client)
    client.app.state.workspace.trainer.run.process.kill()
    assert "stopped unexpectedly" in finish(client, table)["message"]


def test_a_file_that_cannot_be_read_offers_the_reading_options(client):
    page = client.get(upload(client, "/tables/upload", "C:\\data\\<i>.csv", b"")).text
    assert "<i>.csv is empty" in html.unescape(page) and "<i>.csv" not in page
    assert '<details id="reading" open>' in page


def test_a_downloaded_model_opens_again_and_a_foreign_file_does_not(client, gas_model):
    opened = upload(
        client, "/models/upload", "瓦斯.model", client.get("/models/served/model").content
    )
    reply = client.get(f"{opened}/report")
    assert reply.headers["content-disposition"].endswith("%E7%93%A6%E6%96%AF-report.html")
    assert gas_model.training.provenance.sha256 in reply.text
    refused = client.post("/models/upload?name=notes.model", content=b"notes")
    assert (refused.status_code, "notes.model" in refused.json()["detail"]) == (422, True)


def test_a_page_that_is_no_longer_held_says_so(client):
    reply = client.get("/models/gone", headers={"Accept": "text/html"})
    assert (reply.status_code, "Open the file again" in reply.text) == (404, True)


def test_the_language_is_the_readers_then_the_servers_then_the_browsers(connect):
    def is_chinese(headers, **settings):
        return 'lang="zh-Hans"' in connect(**settings).get("/", headers=headers).text

    assert is_chinese({"Accept-Language": "zh-CN,zh;q=0.9"})
    assert not is_chinese({"Accept-Language": "de"})
    assert not is_chinese({"Accept-Language": "zh-CN"}, lang="en")
    assert is_chinese({"Cookie": "minerisk-lang=zh"}, lang="en")


def test_a_band_shows_the_grade_that_each_value_would_get(gas_model):
    answer = what_if.answer(gas_model, SITE, "en")
    site = {field.heading: SITE[field.factor.name] for field in answer.fields}
    assert len(answer.stretches["Gas concentration (%)"]) > 2
    for name, stretches in answer.stretches.items():
        for stretch in stretches:
            ends = [site | {name: stretch.values[end]} for end in (0, -1)]
            assert set(gas_model.grade(pd.DataFrame(ends))["action_grade"]) == {stretch.grade}


@pytest.mark.parametrize(("size", "kept"), [(1, "eda"), (50, "ed")])
def test_the_store_drops_the_least_recently_used_past_either_bound(size, kept):
    store = LRUStore(most_items=3, most_bytes=100)
    first, second, _ = (store.put(name, 1) for name in "abc")
    store.get(first)
    store.put("d", size)
    store.put("e", size)
    assert "".join(item for _, item in store.newest_first()) == kept
    with pytest.raises(NotFound):
        store.get(second)


def test_a_presets_form_is_worded_in_chinese_and_grades_alike(gas_model):
    english, chinese = (what_if.answer(gas_model, SITE, lang) for lang in ("en", "zh"))
    assert [field.heading for field in chinese.fields][2:] == ["风速 (m/s)", "瓦斯 (%)"]
    assert chinese.stretches["瓦斯 (%)"] == english.stretches["Gas concentration (%)"]


def test_the_demo_has_new_sites_to_grade_in_either_language(client):
    for lang, header in (("en", "Wind speed"), ("zh", "风速")):
        reply = client.post("/models/served/demo/gas", headers={"Accept-Language": lang})
        graded = pd.read_csv(io.BytesIO(client.get(reply.json()["next"] + "/csv").content))
        assert graded[f"{header} (m/s)"].notna().all() and len(graded) == 12


def test_a_method_that_would_take_hours_says_so(client):
    data = table_bytes(simulate_gas(8000, 0), ".csv")
    table = upload(client, "/tables/upload", "long.csv", data)
    client.post(table, json={"preset": "gas"})
    client.post(f"{table}/training", json=GAS | {"method": "de-svm"})
    while not (run := client.get(f"{table}/training").json())["warning"]:
        assert run["state"] == "running"
        time.sleep(0.1)
    assert "de-svm is slow" in run["warning"]


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(connect):
    mimetypes.add_type("text/plain", ".js")
    assert "javascript" in connect().get("/static/app.js").headers["content-type"]


def test_a_caution_is_shown_once_on_each_page_and_flags_no_site(client):
    ordinary = pd.DataFrame([SITE] * 3).to_csv(index=False).encode()
    graded = upload(client, "/models/served/upload", "new.csv", ordinary)
    one_site = client.post("/models/served/site", json=SITE)
    for reply in (client.get(graded), client.get(f"{graded}/html"), one_site):
        assert reply.text.count("learned from simulated data") == 1
        assert "For review" not in reply.text and "Sites flagged" not in reply.text


def test_a_small_reading_on_the_page_is_in_the_unit_that_the_page_shows(gas_model):
    answer = what_if.answer(gas_model, SITE | {"Gas concentration": "0.02"}, "en")
    assert "limit" not in answer.site["flags"]


def test_a_workbooks_hidden_column_stays_out_of_the_preview(client):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["Span", "Inspector", "Grade"], [4.5, "Zhao", 1], [7.25, "Qian", 2]):
        book.active.append(row)
    book.active.column_dimensions["B"].hidden = True
    book.save(file)
    page = client.get(upload(client, "/tables/upload", "t.xlsx", file.getvalue())).text
    assert "<td>7.25</td>" in page and "Zhao" not in page
