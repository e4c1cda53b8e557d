import pytest

from minerisk.messages import InputError
from minerisk.web import security, server
from minerisk.web.settings import Settings
from minerisk.workflow.presets.preset import preset_text

TOKEN = "a-long-enough-secret"


@pytest.mark.parametrize("host", ["127.0.0.1:8000", "localhost:8000", "LOCALHOST", "[::1]:8000"])
def test_this_computers_names_are_answered(client, host):
    assert client.get("/", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["other.example", "127.0.0.1.example:8000", "localhost.example", ""]
)
def test_a_foreign_host_header_is_refused(client, host):
    for path in ("/", "/openapi.json", "/models/1/model"):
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
    client = connect(token=TOKEN, signed_in=False)
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": "minerisk-session-8000="}):
        assert client.get("/models/1/model", headers=headers).status_code == 401
        assert client.post("/api/grade", json={}, headers=headers).status_code == 401
    headers = {"Authorization": f"Bearer {TOKEN}", "Host": "office.example:8000"}
    assert client.get("/models/1/model", headers=headers).status_code == 200


def test_by_default_every_page_needs_the_link_and_the_api_does_not(connect):
    client = connect(signed_in=False)
    for path in ("/", "/?token=", "/models/1/model", "/job", "/presets", "/nowhere"):
        reply = client.get(path, headers={"Accept": "text/html"})
        assert (reply.status_code, "mine.db" in reply.text) == (401, False)
    assert client.post("/tables/demo/gas").status_code == 401
    assert client.get("/openapi.json").status_code == 200
    assert client.post("/api/grade", json={}).status_code == 422
    assert client.get("/", params={"token": client.app.state.token}).status_code == 200
    assert client.get("/models/1/model").status_code == 200


def test_a_browser_signs_in_once_and_can_sign_out(connect, register):
    client = connect(token=TOKEN, signed_in=False)
    assert 'type="password"' in client.get("/sign-in").text
    assert client.post("/sign-in", json={"token": "错"}).status_code == 401
    cookie = client.post("/sign-in", json={"token": f"{TOKEN} \n"}).headers["set-cookie"]
    assert "HttpOnly" in cookie and TOKEN not in cookie
    assert client.cookies["minerisk-session-8000"].encode() not in register.path.read_bytes()
    assert client.get("/sign-in").url.path == "/"
    client.post("/sign-out")
    for app in (client, connect(token=TOKEN, signed_in=False)):
        assert app.get("/", headers={"Cookie": cookie.split(";")[0]}).status_code == 401


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [(None, None, 200), (TOKEN, TOKEN, 200), (TOKEN, TOKEN + "2", 401), (None, TOKEN, 401)],
)
def test_a_restart_keeps_a_browser_signed_in_unless_the_token_changed(
    connect, before, after, status
):
    cookies, restarted = connect(token=before).cookies, connect(token=after, signed_in=False)
    restarted.cookies = cookies
    assert restarted.get("/").status_code == status


def test_two_servers_keep_a_cookie_each(connect):
    first, second = connect(port=8000), connect(port=8001, signed_in=False)
    second.cookies = first.cookies
    assert second.get("/").status_code == 401
    second.post("/sign-in", json={"token": second.app.state.token})
    first.cookies = second.cookies
    assert (first.get("/").status_code, second.get("/").status_code) == (200, 200)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "office.example"])
@pytest.mark.parametrize("token", [None, "", "short"])
def test_another_address_needs_a_real_token_before_any_socket_opens(monkeypatch, host, token):
    monkeypatch.setattr(server, "_listen", lambda *_: pytest.fail("a socket was asked for"))
    with pytest.raises(InputError, match="token"):
        server.run_server(Settings(token=token), print, host=host)


def test_a_browser_cannot_name_a_file_on_the_server_as_its_preset(client, start, tmp_path):
    (path := tmp_path / "own.toml").write_text(preset_text("gas"), encoding="utf-8")
    assert start(client, preset=str(path))[1].status_code == 422
    assert client.get("/presets/toml", params={"name": str(path)}).status_code == 404


def test_only_the_windowed_app_can_be_quit_from_a_page(client):
    assert client.post("/quit").status_code == 422
    assert not client.app.state.workspace.quit.is_set()
