import html
import io

import openpyxl
import pytest

from minerisk.web.tables.training_setup import set_up

TWO_GRADE_COLUMNS = b"x,a,b\n1.5,1,2\n2.5,2,1\n4,1,2\n"
ORDER = {"target": "a", "grades": ["2", "1"], "confirmed": True}


def workbook(hidden="", **sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for letter in hidden:
            sheet.column_dimensions[letter].hidden = True
    book.save(file)
    return file.getvalue()


def applied(client, **changes):
    assert client.post("/tables/1/choices", json=changes).status_code == 204
    return set_up(client.app.state.workspace, 1).choices


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"confirmed": False}, "confirm the order"),
        ({"miss_percent": "150"}, "below 100%"),
        ({"seed": ""}, "whole one"),
    ],
)
def test_training_is_refused_before_it_starts(client, start, register, choices, cause):
    assert cause in start(client, **choices)[1].json()["detail"]
    assert register.results.all() == []


@pytest.mark.parametrize("change", [{"target": "b"}, {"preset": "goaf"}, {"grades": ["1", "2"]}])
def test_a_confirmation_holds_only_for_the_order_that_it_was_given_for(client, upload, change):
    upload("/tables/upload", "t.csv", TWO_GRADE_COLUMNS)
    assert applied(client, **ORDER).confirmed
    assert applied(client, seed="4", decimal="point", encoding="cp1252").confirmed
    assert not applied(client, **change).confirmed
    assert not applied(client, confirmed=True).confirmed


def test_choices_apply_wherever_a_sheet_has_their_columns(client, upload):
    rows = [["x", "y", "a"], [1.5, 7, 1], [2.5, 8, 2]]
    other_grades, other_columns = [*rows, [3, 9, 3]], [["p", "q"], [1, 2], [3, 4]]
    upload("/tables/upload", "t.xlsx", workbook(A=rows, B=rows, C=other_grades, D=other_columns))
    applied(client, sheet="A", uses={"x": "ignore"}, **ORDER)
    first = applied(client, uses={"y": "keep"})
    assert first.uses == {"x": "ignore", "y": "keep"}
    assert applied(client, sheet="B") == first.model_copy(update={"sheet": "B"})
    changed = applied(client, sheet="C")
    assert (changed.target, changed.uses, changed.confirmed) == ("a", first.uses, False)
    changed = applied(client, sheet="D")
    assert (changed.target, changed.uses, changed.confirmed) == ("", {}, False)
    assert applied(client, sheet="A") == first


@pytest.mark.parametrize("choice", [{"decimal": "x"}, {"uses": {"x": "x"}}, {"grades": 3}])
def test_a_choice_that_no_control_offers_changes_nothing(client, upload, register, choice):
    table = upload("/tables/upload", "t.csv", TWO_GRADE_COLUMNS)
    assert client.post(f"{table}/choices", json=choice).status_code == 422
    assert register.tables.get(1).choices == {}


def test_a_file_that_cannot_be_read_offers_the_reading_options(client, upload):
    page = client.get(upload("/tables/upload", "C:\\data\\<i>.csv", b"")).text
    assert "<i>.csv is empty" in html.unescape(page) and "<i>.csv" not in page
    assert '<details id="reading" open>' in page


def test_a_workbooks_hidden_column_stays_out_of_the_preview(client, upload):
    rows = [["Span", "Inspector", "Grade"], [4.5, "Day shift", 1], [7.25, "Night shift", 2]]
    page = client.get(upload("/tables/upload", "t.xlsx", workbook("B", Sites=rows))).text
    assert "<td>7.25</td>" in page and "Day shift" not in page


@pytest.mark.parametrize("zone", ["/tables", "/models/1/grade", "/models/1/check", "/presets"])
@pytest.mark.parametrize("name", ["gas.model", "renamed.xlsx"])
def test_a_model_opens_wherever_it_is_dropped(upload, register, gas_files, zone, name):
    assert upload(f"{zone}/upload", name, (gas_files / "gas.model").read_bytes()) == "/models/1"
    assert register.tables.all() == []


def test_a_table_is_listed_downloaded_and_deleted(client, upload):
    table = upload("/tables/upload", "north.csv", TWO_GRADE_COLUMNS)
    assert all("north.csv" in client.get(page).text for page in ("/tables", "/models"))
    assert client.get(f"{table}/file").content == TWO_GRADE_COLUMNS
    assert "north.csv" not in client.get(client.delete(table).json()["next"]).text


def test_directions_are_shown_and_given_only_for_numeric_inputs(client, upload, past_sites):
    upload("/tables/upload", "t.csv", past_sites.to_csv(index=False).encode())
    chosen = {"span (m)": "rising", "strength (MPa)": "falling", "noise": "free", "rock": "rising"}
    order = {"target": "risk", "grades": ["low", "mid", "high"], "confirmed": True}
    applied(client, directions=chosen, uses={"noise": "ignore"}, **order)
    options = set_up(client.app.state.workspace, 1).options("train")
    given = [options[way] for way in ("rising", "falling", "free")]
    assert given == [["span (m)"], ["strength (MPa)"], []]
    demo = client.get(client.post("/tables/demo/goaf").json()["next"]).text
    assert "Lower is more dangerous (preset)" in demo and "Let the past sites decide" in demo


def test_an_order_against_the_presets_directions_is_refused_in_place(client, start):
    table, reply = start(client, grades=list("43210"))
    assert "upside down" in reply.json()["detail"] and "--" not in reply.json()["detail"]
    assert "No fixed direction: " in client.get(table).text
