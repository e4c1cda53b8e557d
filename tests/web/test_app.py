import io
import mimetypes

import pandas as pd
import pytest

PAGE = {"Accept": "text/html"}


@pytest.mark.slow
def test_the_library_command_line_and_app_give_identical_grades(
    client, upload, start, finish, minerisk, register, gas_files, gas_model, tmp_path
):
    past, new = gas_files / "past.csv", gas_files / "new.csv"
    library = gas_model.grade(new)

    model, graded = tmp_path / "cli.model", tmp_path / "cli.csv"
    assert minerisk("train", past, "--preset", "gas", "--seed", 3, "-o", model).returncode == 0
    assert minerisk("grade", model, new, "-o", graded).returncode == 0

    start(client, table=upload("/tables/upload", "gas.csv", past.read_bytes()), seed="3")
    trained = client.get(f"/results/{finish(client)['id']}").url.path
    assert [stored.name for stored in register.models.all()] == ["gas (2)", "gas"]
    result = upload(f"{trained}/grade/upload", "new.csv", new.read_bytes())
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


@pytest.mark.parametrize(
    "address",
    ["/models/9", "/models/gone", "/tables/9", "/results/9", f"/tables/{10**30}", "/models/1/x"],
)
def test_what_the_register_does_not_hold_gets_a_page_that_says_so(client, address):
    reply = client.get(address, headers=PAGE)
    assert (reply.status_code, "This page cannot be shown" in reply.text) == (404, True)


def test_a_damaged_register_is_named_on_the_page(client, register):
    register.path.write_bytes(b"notes")
    assert "is not a minerisk register" in client.get("/models", headers=PAGE).text


@pytest.mark.slow
def test_the_language_is_the_readers_then_the_servers_then_the_browsers(connect):
    def is_chinese(headers, **settings):
        return 'lang="zh-Hans"' in connect(**settings).get("/sign-in", headers=headers).text

    assert is_chinese({"Accept-Language": "zh-CN,zh;q=0.9"})
    assert not is_chinese({"Accept-Language": "de"})
    assert not is_chinese({"Accept-Language": "zh-CN"}, lang="en")
    assert is_chinese({"Cookie": "minerisk-lang=zh"}, lang="en")


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(connect):
    mimetypes.add_type("text/plain", ".js")
    assert "javascript" in connect().get("/static/app.js").headers["content-type"]
