import html
import io
import json
import re

import ezdxf
import pandas as pd
import pytest

from minerisk.register.register import Register
from minerisk.web.routes.records import demo

PAGES = ("/", "/map", "/changes", "/surveys", "/outcomes")


def words(reply):
    assert reply.status_code == 200, reply.text
    body = reply.text.partition("<main>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def listed(reply):
    return [html.unescape(name) for name in re.findall('class="site"[^>]*>([^<]*)', reply.text)]


def test_an_empty_register_leads_from_a_model_to_a_survey(client, register, upload, survey):
    for address in PAGES:
        assert words(client.get(address))
    assert "/surveys/upload?model=1" in client.get("/adopt/1").text
    register.models.remove(1)
    assert "/surveys/upload" not in client.get("/").text
    address = upload("/surveys/upload", "early.csv", survey({"A": 10}))
    assert "There is no model" in words(client.get(address))
    assert "early.csv Not added yet" in words(client.get("/"))
    assert client.post(f"{address}/train").json() == {"next": "/tables/2"}
    client.delete(address)
    assert "early.csv Not added yet" not in words(client.get("/"))


def test_the_worklist_is_filtered_paged_and_exported_alike(client, add):
    add({f"S{n:02}": 10 for n in range(60)} | {"0012": 30, "B": 20})
    first, second = listed(client.get("/")), listed(client.get("/?page=2"))
    assert (first[:2], len(first), len({*first, *second})) == (["0012", "B"], 50, 62)
    assert "No site matches" in words(client.get("/?page=9"))
    assert listed(client.get("/?grade=mid&level=L2&search=")) == ["B"]
    book = client.get("/export/worklist.xlsx?grade=high")
    assert pd.read_excel(io.BytesIO(book.content), dtype=str, engine="calamine")[
        "site"
    ].tolist() == ["0012"]
    assert (
        "Only these are shown: Level L2, New sites" in client.get("/print?level=L2&only=new").text
    )
    assert client.get("/export/worklist.exe").status_code == 404


def test_ticked_factors_give_treatments(client, add):
    add({"A": 30})
    assert "data-later" not in client.get("/").text
    assert client.post("/changeable", json={"Span (m)": True}).status_code == 204
    assert 'data-later="/?page=1&amp;treated=1"' in client.get("/").text
    assert "lower Span (m) from 30" in words(client.get("/?treated=1"))


def test_all_refusals_show_with_their_rows_and_nothing_is_stored(client, register, add):
    address = add({"A": 10, "": 21, "C": 32}, ["2025-01-01", "2025-01-01", "soon"])
    page = client.get(address).text
    tables = re.findall('class="preview refused".*?</table>', page, re.S)
    assert [re.findall('scope="row">(\\d+)', table) for table in tables] == [["3"], ["4"]]
    assert page.count("the ID in") == 1
    assert register.surveys() == []


def test_chosen_columns_are_the_ones_used(client, register, add):
    choices = {"site": "Code", "day": "2024-05-06", "x": "P", "level": " ", "consequence": "Men"}
    address = add({"A": 10}, choices=choices, Code="007", P=1234.5, Men=3)
    (entry,) = register.worklist().sites
    assert (entry.site, entry.date, entry.level) == ("007", "2024-05-06", None)
    assert (entry.x, entry.y, entry.consequence) == (1234.5, 4_000_000, 3)
    client.post(address)
    assert "Rows added 1" in words(client.get(address))


def test_a_mistyped_year_cannot_hide_a_survey_unnoticed(client, register, add, upload, survey):
    add({"A": 10})
    short_year = add({"A": 30}, choices={"day": "0026-01-01"})
    assert "'0026-01-01' is not a date" in words(client.get(short_year))
    assert len(register.surveys()) == 1
    older = upload("/surveys/upload", "next.csv", survey({"A": 30}, "2016-01-01"))
    assert "older than the latest survey, of 2025-01-01" in words(client.get(older))


def test_dropped_zeros_are_asked_about_in_place(client, register, add):
    add({"0012": 10})
    address = add({"12": 30}, "2026-01-01")
    page = client.get(address)
    assert 'name="similar_ids"' in page.text
    assert "--similar" not in words(page)
    client.post("/tables/2/choices", json={"similar_ids": "same"})
    client.post(address)
    assert [(c.site, c.after) for c in register.changes().sites] == [("0012", "high")]


def test_a_change_of_model_is_told_from_a_change_in_the_ground(client, register, add, strict_model):
    add({"A": 10, "B": 20})
    add({"A": 30, "B": 20}, "2026-01-01")
    assert "the ground Span (m): 10 m → 30 m" in words(client.get("/changes"))
    client.delete("/surveys/2")
    register.models.add(strict_model, "strict")
    preview = client.get("/adopt/2")
    assert (listed(preview), register.settings.model_id) == (["B"], 1)
    add({"A": 10, "B": 20}, "2026-01-01", {"model": 2})
    assert "mid → high ▲ got worse the model" in words(client.get("/changes"))
    assert listed(client.get("/adopt/2")) == []
    client.post("/adopt/1")
    assert register.history("B").entry.action_grade == "mid"


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_users_text_stays_text_on_every_page(client, add, lang):
    name, query = "../<i>&#?/中", {"id": "../<i>&#?/中"}
    add({name: 10}, Level="<i>")
    address = add({name: 30}, "2026-01-01", Level="<i>")
    client.post("/mine", json={"name": "<i>"})
    said = {"by": "<i>", "note": "<i>", "grade": "mid"}
    for kind in ("decisions", "outcomes"):
        assert client.post(f"/site/{kind}", params=query, json=said).status_code == 204
    client.cookies.set("minerisk-lang", lang)
    link = html.unescape(re.search('class="site" href="([^"]*)', client.get("/").text)[1])
    for each in (*PAGES, link, address, "/print", "/adopt/1"):
        reply = client.get(each)
        assert reply.status_code == 200
        assert "&lt;i&gt;" in reply.text
        assert not re.search("<i>(?!</i>)", reply.text)


def test_a_table_of_outcomes_is_checked(client, add):
    add({"A": 11, "B": 31})
    table = b"Site,Seen\nA,high\nB,high\n"
    address = client.post("/surveys/upload?kind=outcomes&name=o.csv", content=table).json()["next"]
    client.post(address)
    assert 'class="refusal"' in client.get(address).text
    client.post("/tables/2/choices", json={"target": "Seen", "day": "2025-06-01"})
    client.post(address)
    assert "Rows added 2" in words(client.get(address))
    assert "A low high Missed hazard" in words(client.get("/outcomes"))


@pytest.mark.slow
def test_training_again_adds_the_outcomes_and_changes_no_grade(
    client, register, add, upload, past, finish
):
    add({"A": 11})
    register.outcome("A", "mid")
    assert client.post("/retrain/upload?name=x.csv", content=b"a,b\n1,2\n").status_code == 422
    upload("/retrain/upload", "past.csv", past().to_csv(index=False).encode())
    assert finish(client)["state"] == "done"
    assert [(m.rows, m.in_use) for m in register.models.all()] == [(61, False), (60, True)]


def test_a_backup_is_a_register_and_the_export_holds_the_decisions(client, add, tmp_path):
    add({"A": 10})
    client.post("/site/decisions?id=A", json={"by": "QA", "note": "watch"})
    (tmp_path / "copy.db").write_bytes(client.get("/backup").content)
    assert Register(tmp_path / "copy.db").history("A").decisions[0].note == "watch"
    book = io.BytesIO(client.get("/export/all.xlsx").content)
    assert pd.read_excel(book, "Decisions", engine="calamine")["note"].tolist() == ["watch"]


@pytest.mark.slow
def test_the_simulated_mine_says_so_and_leaves_the_register_alone(client, register):
    assert client.get("/demo/").status_code == 404
    assert client.post("/demo").json() == client.post("/demo").json() == {"next": "/demo/"}
    client.post("/demo/site/decisions?id=G-003", json={"by": "QA", "note": "try"})
    for address in (*PAGES, "/site?id=G-003"):
        assert "Simulated data" in words(client.get(f"/demo{address}"))
    assert len(Register(demo.demo_path(register)).surveys()) == 2
    assert (register.surveys(), len(register.models.all())) == ([], 1)
    sites = json.loads(client.get("/demo/export/worklist.geojson").content)
    assert "the survey is simulated" in sites["cautions"]
    drawing = ezdxf.read(io.StringIO(client.get("/demo/export/worklist.dxf").text))
    assert "the survey is simulated" in [t.dxf.text for t in drawing.modelspace().query("TEXT")]
