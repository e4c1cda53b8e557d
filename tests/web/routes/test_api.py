import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from minerisk.web.settings import MAX_API_ROWS

SITE = {"Dust": 3, "Temperature": 22, "Wind speed": 2.5, "Gas concentration": 0.2}


def grade(client, *rows, **query):
    reply = client.post("/api/grade", json={"rows": rows}, params=query)
    assert reply.status_code == 200, reply.text
    return reply.json()["rows"]


def test_a_row_comes_back_as_sent_with_the_graded_columns(client):
    sent = {"Place": "=1+1 <b>东翼</b>", "Shift": 2, "Checked": True, "Note": None, **SITE}
    (row,) = grade(client, sent)
    probabilities = [f"p_{level}" for level in range(5)]
    sentences = ["flags", "reasons", "cautions"]
    assert list(row) == [*sent, "likely_grade", "action_grade", *probabilities, *sentences]
    assert json.dumps({name: row[name] for name in sent}) == json.dumps(sent)
    assert sum(row[name] for name in probabilities) == pytest.approx(1, abs=1e-3)
    assert row["reasons"]


@pytest.mark.parametrize("reading", [1.6, "1.6%", ">5", None, "broken", -3, 10**400])
def test_high_or_faulty_methane_gets_the_highest_grade(client, reading):
    (row,) = grade(client, SITE | {"Gas concentration": reading})
    assert row["action_grade"] == "4"
    assert row["flags"]


def test_nan_and_infinity_are_graded_as_faults_and_come_back_as_null(client):
    rows = [SITE | {"Gas concentration": float(word)} for word in ("nan", "inf")]
    headers = {"Content-Type": "application/json"}
    reply = client.post("/api/grade", content=json.dumps({"rows": rows}), headers=headers)
    found = [(row["Gas concentration"], row["action_grade"]) for row in reply.json()["rows"]]
    assert found == [(None, "4")] * 2


def test_a_row_gets_one_answer_alone_in_a_batch_or_among_other_clients(client, gas_files):
    rows = pd.read_csv(gas_files / "new.csv").to_dict("records")
    with ThreadPoolExecutor(16) as clients:
        alone = list(clients.map(lambda row: grade(client, row)[0], rows))
    assert alone == [pytest.approx(row) for row in grade(client, *rows)]


def test_flags_follow_the_language_asked_for(client):
    faulty = SITE | {"Gas concentration": None}
    assert "传感器" in grade(client, faulty, lang="zh")[0]["flags"]
    assert "sensor" in grade(client, faulty)[0]["flags"].lower()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"rows": [{"Dust": 1}]}', "Temperature"),
        ('{"rows": []}', "rows"),
        ('{"rows": [{}]}', "names no column"),
        ('{"rows": [{"Dust": [1]}]}', "rows.0.Dust"),
        ('{"rows": [{"Dust": "\\ud800"}]}', "rows.0.Dust"),
        ('{"rows": [{"\\ud800": 1}]}', "rows"),
        ("not JSON", "JSON"),
        (json.dumps({"rows": [{}] * (MAX_API_ROWS + 1)}), str(MAX_API_ROWS)),
        (json.dumps({"rows": [{f"c{n}": 1} for n in range(5000)]}), "limit"),
    ],
    ids=range(9),
)
def test_a_bad_request_is_refused_with_its_cause(client, body, cause):
    reply = client.post("/api/grade", content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_json_sent_as_a_form_is_told_which_header_it_lacks(client):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    reply = client.post("/api/grade", content=json.dumps({"rows": [SITE]}), headers=headers)
    assert (reply.status_code, "application/json" in reply.json()["detail"]) == (422, True)


def test_without_a_model_the_api_says_how_to_give_one(connect):
    reply = connect(served=False).post("/api/grade", json={"rows": [SITE]})
    assert (reply.status_code, "--model" in reply.json()["detail"]) == (422, True)


def test_openapi_describes_the_api_and_no_page_needs_the_internet(client):
    assert list(client.get("/openapi.json").json()["paths"]) == ["/api/grade"]
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404


@pytest.mark.parametrize("name", ["CH4", "GAS CONCENTRATION", "Gas concentration (ppm)", "瓦斯"])
def test_a_row_with_a_column_under_two_names_is_refused_with_both(client, name):
    reply = client.post("/api/grade", json={"rows": [SITE | {name: 1.9}]})
    assert reply.status_code == 422
    assert all(f"'{each}'" in reply.json()["detail"] for each in (name, "Gas concentration"))


def test_a_value_under_a_misspelt_name_is_not_dropped(client):
    other = {name.replace("Gas concentration", "Gass"): value for name, value in SITE.items()}
    reply = client.post("/api/grade", json={"rows": [SITE, other]})
    assert reply.status_code == 422
    assert "'Gass' and lack 'Gas concentration'" in reply.json()["detail"]


def test_a_key_that_is_given_twice_is_refused_with_both_values(client):
    body = json.dumps({"rows": [SITE]}).replace('"Dust"', '"Gas concentration": 1.9, "Dust"')
    reply = client.post("/api/grade", content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == 422
    assert "'Gas concentration' is given twice, as 1.9 and as 0.2" in reply.json()["detail"]


def test_cautions_stand_apart_from_the_flags(client):
    reply = client.post("/api/grade", json={"rows": [SITE, SITE]}).json()
    assert reply["cautions"] == ["the model learned from simulated data"]
    assert [row["flags"] for row in reply["rows"]] == ["", ""]
