import io

import httpx
import openpyxl
import pytest
from playwright.sync_api import expect

from minerisk.monitoring import control, demo

NAME = "<img src=x onerror=alert(1)> CH4"
COUNT_TONES = """
window.tones = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (time) { tones += 1; start.call(this, time); };
"""


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "gas.csv"
    path.write_text(f"{NAME} (%),Temp\n0.3,20\n0.4,21\n", encoding="utf-8")
    return path


def append(log, *lines):
    with log.open("a", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)


def test_a_page_may_name_only_a_log_and_a_refusal_stops_nothing(client, log):
    assert client.get("/control").url.path == "/control/setup"
    assert client.post("/control/start", json={"feed": f'"{log}"', "preset": "=gas"}).is_success
    room = client.app.state.workspace.control.room
    for feed in ("-", "gas.csv", log.with_name("mine.db"), log.with_name("absent.csv"), "mqtt://"):
        reply = client.post("/control/start", json={"feed": str(feed), "preset": "=gas"})
        assert reply.status_code == 422
    assert "Choose a model" in client.post("/control/start", json={"feed": str(log)}).text
    assert client.app.state.workspace.control.room is room
    assert room.is_alive


def test_the_room_needs_the_token(connect):
    client = connect(signed_in=False)
    assert client.get("/control/state").status_code == 401
    assert client.post("/control/acknowledge", json={"ids": [], "by": "Li"}).status_code == 401


def test_stopping_ends_alarms_but_keeps_them_until_acknowledged(client, log, until):
    append(log, "1.6,20")
    client.post("/control/start", json={"feed": str(log), "preset": "=gas"})
    until(lambda: client.get("/control/state").json()["alarms"])
    client.post("/control/stop")
    state = client.get("/control/state").json()
    assert (state["headline"], state["alarms"][0]["is_over"]) == ("Not watching", True)
    client.post("/control/acknowledge", json={"ids": state["alarms"][0]["waiting"], "by": "=1+1"})
    assert client.get("/control").url.path == "/control/setup"
    assert "people withdraw" in client.get("/control/journal").text
    sheet = openpyxl.load_workbook(io.BytesIO(client.get("/control/journal.xlsx").content)).active
    assert (sheet["G2"].value, sheet["G2"].data_type) == ("=1+1", "s")


def test_every_page_is_told_of_an_alarm_until_it_is_over_and_acknowledged(client, log, until):
    assert "alarm" not in client.get("/job").json()
    append(log, "1.6,20")
    client.post("/control/start", json={"feed": str(log), "preset": "=gas"})
    until(lambda: "reading 1.6" in client.get("/job").json().get("alarm", ""))
    client.post("/control/stop")
    assert "nobody has acknowledged" in client.get("/job").json()["alarm"]
    (alarm,) = client.get("/control/state").json()["alarms"]
    client.post("/control/acknowledge", json={"ids": alarm["waiting"], "by": "Li"})
    assert "alarm" not in client.get("/job").json()


@pytest.mark.slow
def test_a_forecast_opens_in_the_control_room_wherever_it_is_dropped(client, upload, longwall):
    address = upload("/tables/upload", "face.model", longwall[0].to_bytes())
    assert address.startswith("/control/setup")
    assert "face.model" in client.get(address).text


def test_a_password_reaches_no_page(client, tmp_path, monkeypatch, register):
    monkeypatch.setattr(control, "password_file", lambda: tmp_path / "passwords.json")
    monkeypatch.setattr(control.Room, "start", lambda room: None)
    choices = {"feed": "mqtt://li:s3cret@127.0.0.1:1/mine/#", "preset": "=gas"}
    pytest.importorskip("paho")
    assert client.post("/control/start", json=choices).is_success
    for address in ("", "/setup", "/state", "/journal"):
        assert "s3cret" not in client.get(f"/control{address}").text
    assert b"s3cret" not in register.path.read_bytes()


@pytest.mark.slow
def test_the_demo_is_simulated_and_stays_out_of_the_journal(
    client, register, longwall, until, monkeypatch
):
    monkeypatch.setattr(demo, "_model", lambda: longwall[0])
    monkeypatch.setattr(demo, "_SECONDS_A_ROW", 0.01)
    assert "SIMULATED" in client.get(client.post("/control/demo/start").json()["next"]).text

    def kinds():
        return {alarm["kind"] for alarm in client.get("/control/demo/state").json()["alarms"]}

    until(lambda: kinds() == {"warning", "limit", "fault"})
    assert register.alarms.journal() == []


@pytest.mark.slow
def test_serve_watches_with_several_models(serving, log, longwall, gas_files, tmp_path, until):
    longwall[0].save(tmp_path / "face.model")
    log.write_text("Time,CH4 return (%),Dust,Temp,Wind,CH4 (%)\n", encoding="utf-8")
    append(log, "2026-03-02 06:00:00,1.2,2.5,20,3,0.1")
    models = ["--model", tmp_path / "face.model", "--model", gas_files / "gas.model"]
    with serving("--watch", log, *models) as (link, _):
        address = link.replace("/control?", "/control/state?")
        state = until(lambda: (own := httpx.get(address, timeout=60).json())["alarms"] and own)
    assert state["alarms"][0]["text"] == "reading 1.2 ≥ 1 %"
    assert "gas.model" in [sensor["name"] for sensor in state["sensors"]]


@pytest.mark.slow
def test_a_shift_in_the_browser(page, server, log):
    page.add_init_script(COUNT_TONES)
    page.get_by_role("link", name="Control room").click()
    page.locator("[name=feed]").fill(str(log))
    page.get_by_role("button", name="Start watching").click()
    expect(page.locator("#headline")).to_have_text("No alarms")
    tile = page.locator(".tile").first
    expect(tile.locator(".name")).to_have_text(NAME)

    append(log, "1.2,20")
    expect(tile.locator(".word")).to_have_text("Limit reached")
    page.get_by_role("button", name="Acknowledge", exact=True).click()
    expect(page.locator("#signing .error")).to_contain_text("Give the name")
    page.wait_for_function("() => tones > 0")
    expect(page.locator("#sound-off")).to_be_hidden()

    server.stop()
    expect(page.locator("#headline")).to_contain_text("NO CONTACT")
    server.start()
    expect(page.locator("#headline")).to_have_text("Alarms: 1. Not acknowledged: 1.")
    page.get_by_label("Your name").fill("Li Wei")
    page.get_by_role("button", name="Acknowledge", exact=True).click()
    expect(page.locator("#alarms")).to_contain_text("Acknowledged by Li Wei")
    tile.click()
    expect(page.locator("#plot canvas").first).to_be_attached()
    page.get_by_role("button", name="Close").click()
    page.get_by_role("link", name="Models").click()
    page.get_by_role("link", name="Control room: Limit reached").click()
    append(log, *["0.3,20"] * 10)
    expect(page.locator("#headline")).to_have_text("No alarms")
