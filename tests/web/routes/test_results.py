import html
import io

import pandas as pd
import pytest

from minerisk.tables.export.writer import table_bytes
from minerisk.workflow.checking import check
from minerisk.workflow.simulated import simulate_gas

SITE = {"Dust": "4", "Temperature": "23", "Wind speed": "2", "Gas concentration": "0.6"}
AMBIGUOUS = b'Dust,Temperature,Wind speed,Gas concentration (%)\n4,23,2,"1,634"\n'


@pytest.mark.slow
def test_a_grading_is_listed_and_whole_after_a_restart(client, connect, upload, gas_files):
    result = upload("/models/1/grade/upload", "new.csv", (gas_files / "new.csv").read_bytes())
    restarted = connect()
    for address in ("/results", "/models/1/grade"):
        listed = restarted.get(address).text
        assert f'href="{result}"' in listed and "Sites: 25" in listed
    assert restarted.get(f"{result}/csv").content == client.get(f"{result}/csv").content
    for address in ("/models/1", "/tables/1"):
        restarted.delete(address)
    assert "most dangerous first" in connect().get(result).text
    assert "has been deleted" in restarted.get(f"{result}/xlsx").json()["detail"]
    restarted.delete(result)
    assert "new.csv" not in restarted.get("/results").text


def test_a_grading_that_another_release_stored_is_made_again(client, upload, register, gas_files):
    result = upload("/models/1/grade/upload", "new.csv", (gas_files / "new.csv").read_bytes())
    register.results.update(1, data=b'{"en": {"unknown": 1}}')
    assert "most dangerous first" in client.get(result).text


def test_reading_options_belong_to_one_file_and_one_result(client, upload):
    table = upload("/models/1/grade/upload", "a.csv", AMBIGUOUS)
    refusal = client.get(table).text.partition('class="refusal"')[2].partition("</div>")[0]
    assert "“Decimal comma”" in refusal and '<select name="decimal">' in refusal
    client.post(f"{table}/choices", json={"decimal": "comma"})
    assert 'class="refusal"' not in client.get(table).text
    result = client.post(f"{table}/result").json()["next"]
    client.post(f"{table}/choices", json={"decimal": "point"})
    assert "--decimal comma" in client.get(f"{result}/html").text
    assert upload("/models/1/grade/upload", "b.csv", AMBIGUOUS) == "/tables/2"


def test_a_check_gives_the_librarys_verdict_and_asks_for_its_column(client, upload, gas_model):
    later = simulate_gas(60, 5).rename(columns={"Safety level": "What happened"})
    table = upload("/models/1/check/upload", "later.csv", table_bytes(later, ".csv"))
    assert 'name="target"' in client.get(table).text
    client.post(f"{table}/choices", json={"target": "What happened"})
    page = html.unescape(client.get(client.post(f"{table}/result").json()["next"]).text)
    assert all(str(line) in page for line in check(gas_model, later, "What happened").verdict)


def test_a_downloaded_model_opens_again_and_a_foreign_file_does_not(client, upload, gas_model):
    content = client.get("/models/1/model").content
    client.delete("/models/1")
    reply = client.get(upload("/tables/upload", "瓦斯.model", content) + "/report")
    assert reply.headers["content-disposition"].endswith("%E7%93%A6%E6%96%AF-report.html")
    assert gas_model.training.provenance.sha256 in reply.text
    refused = client.post("/tables/upload?name=notes.model", content=b"notes")
    assert (refused.status_code, "notes.model" in refused.json()["detail"]) == (422, True)


def test_the_demo_has_new_sites_to_grade_in_either_language(client):
    for lang, header in (("en", "Wind speed"), ("zh", "风速")):
        reply = client.post("/models/1/grade/demo/gas", headers={"Accept-Language": lang})
        graded = pd.read_csv(io.BytesIO(client.get(reply.json()["next"] + "/csv").content))
        assert graded[f"{header} (m/s)"].notna().all() and len(graded) == 12


def test_a_caution_is_shown_once_on_each_page_and_flags_no_site(client, upload):
    ordinary = pd.DataFrame([SITE] * 3).to_csv(index=False).encode()
    graded = upload("/models/1/grade/upload", "new.csv", ordinary)
    one_site = client.post("/models/1/site", json=SITE)
    for reply in (client.get(graded), client.get(f"{graded}/html"), one_site):
        assert reply.text.count("learned from simulated data") == 1
        assert "For review" not in reply.text and "Sites flagged" not in reply.text
