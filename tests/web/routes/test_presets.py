import io

import openpyxl
import pytest

NAME = {"name": "North/瓦斯 #2"}


@pytest.fixture
def own(client):
    copy = client.get("/presets/toml?name=gas").text
    copy = copy.replace('name = "gas"', f'name = "{NAME["name"]}"')
    return copy.replace("at_least = 1.0", "at_least = 0.8").encode()


def test_an_edited_copy_is_kept_and_gives_a_blank_workbook(client, upload, own):
    assert NAME["name"] in client.get(upload("/presets/upload", "mine.toml", own)).text
    assert client.get("/presets/toml", params=NAME).content == own
    blank = openpyxl.load_workbook(io.BytesIO(client.get("/presets/xlsx", params=NAME).content))
    assert "Wind speed (m/s)" in [cell.value for cell in blank.worksheets[0][1]]


@pytest.mark.slow
def test_a_model_is_trained_with_it(client, upload, start, finish, register, own):
    table = client.post("/tables/demo/gas").json()["next"]
    upload(f"{table}/presets/upload", "mine.toml", own)
    start(client, table=table, preset=NAME["name"], method="lssvm")
    assert finish(client)["state"] == "done"
    assert [limit.at_least for limit in register.models.open(2).grader.limits] == [0.8, 1.5]


def test_a_table_is_not_trained_without_a_preset_that_was_deleted(client, upload, start, own):
    upload("/presets/upload", "mine.toml", own)
    client.delete("/presets", params=NAME)
    table, reply = start(client, preset=NAME["name"])
    assert (reply.status_code, NAME["name"] in reply.json()["detail"]) == (422, True)
    assert 'class="refusal"' in client.get(table).text


@pytest.mark.parametrize(
    ("name", "cause"), [("a.toml", "not valid TOML"), ("a.csv", "is a table, not a preset")]
)
def test_a_file_that_is_no_preset_is_refused(client, register, name, cause):
    reply = client.post("/presets/upload", params={"name": name}, content=b"Span,Grade\n4,1\n")
    assert cause in reply.json()["detail"] and register.presets.all() == []
