import pytest

from minerisk.messages import InputError
from minerisk.web import security, server
from minerisk.web.settings import Settings

TOKEN = "a-long-enough-secret"


@pytest.mark.parametrize("host", ["127.0.0.1:8000", "localhost:8000", "LOCALHOST", "[::1]:8000"])
def test_this_computers_names_are_answered(client, host):
    assert client.get("/", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["other.example", "127.0.0.1.example:8000", "localhost.example", ""]
)
def test_a_foreign_host_header_is_refused(client, host):
    for path in ("/", "/openapi.json", "/models/served/model"):
        assert client.get(path, headers={"Host": host}).status_code == 403


@pytest.mark.parametrize("origin", ["http://other.example", "null", "http://127.0.0.1:8001"])
def test_a_foreign_origin_header_is_refused(client, origin):
    assert client.post("/tables/demo/gas", headers={"Origin": origin}).status_code == 403
    own = {"Origin": "http://127.0.0.1:8000"}
    assert client.post("/tables/demo/gas", headers=own).status_code == 200


@pytest.mark.parametrize("path", ["/tables/upload?name=a.csv", "/api/grade"])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_cap_is_refused(client, monkeypatch, path, chunked):
    monkeypatch.setattr(security, "MAX_UPLOAD_BYTES", 1000)
    monkeypatch.setattr(security, "MAX_JSON_BYTES", 1000)
    reply = client.post(path, content=iter([b" " * 600] * 2) if chunked else b" " * 1200)
    assert (reply.status_code, "limit" in reply.json()["detail"]) == (413, True)


def test_with_a_token_nothing_is_served_without_it(connect):
    client = connect(token=TOKEN)
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": "minerisk-session="}):
        assert client.get("/models/served/model", headers=headers).status_code == 401
        assert client.post("/api/grade", json={}, headers=headers).status_code == 401
    headers = {"Authorization": f"Bearer {TOKEN}", "Host": "office.example:8000"}
    assert client.get("/models/served/model", headers=headers).status_code == 200


def test_a_browser_signs_in_once(connect):
    client = connect(token=TOKEN)
    assert 'type="password"' in client.get("/", headers={"Accept": "text/html"}).text
    assert client.post("/sign-in", json={"token": "错"}).status_code == 401
    cookie = client.post("/sign-in", json={"token": TOKEN}).headers["set-cookie"]
    assert "HttpOnly" in cookie and TOKEN not in cookie
    assert client.get("/").status_code == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "office.example"])
@pytest.mark.parametrize("token", [None, "", "short"])
def test_another_address_needs_a_real_token_before_any_socket_opens(monkeypatch, host, token):
    monkeypatch.setattr(server, "_listen", lambda *_: pytest.fail("a socket was asked for"))
    with pytest.raises(InputError, match="token"):
        server.run_server(Settings(token=token), print, host=host)


def test_a_browser_cannot_name_a_file_on_the_server_as_its_preset(client, gas_files):
    table = client.post("/tables/demo/gas").json()["next"]
    assert client.post(table, json={"preset": str(gas_files / "past.csv")}).status_code == 422


def test_only_the_windowed_app_can_be_quit_from_a_page(client):
    assert client.post("/quit").status_code == 422
    assert not client.app.state.workspace.quit.is_set()
