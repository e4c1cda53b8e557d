"""Against a real Mosquitto, which each test starts on a free loopback port."""

import getpass
import json
import shutil
import socket
import subprocess
import time
from contextlib import closing, suppress

import pytest

import minerisk
from minerisk import load_preset
from minerisk.monitoring import control
from minerisk.workflow.feeds.mqtt import Address

MOSQUITTO = shutil.which("mosquitto") or shutil.which("/usr/sbin/mosquitto")
paho = pytest.importorskip("paho.mqtt.client")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not MOSQUITTO, reason="Mosquitto is absent")]
PASSWORD = "s3cret-word"


class Broker:
    def __init__(self, folder, until):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._config, self._until, self.heard = folder / "broker.conf", until, []
        subprocess.run(
            ["mosquitto_passwd", "-c", "-b", folder / "users", "li", PASSWORD], check=True
        )
        settings = [f"listener {self.port} 127.0.0.1", f"password_file {folder / 'users'}"]
        settings += [f"user {getpass.getuser()}", "log_dest none", ""]
        self._config.write_text("\n".join(settings), encoding="utf-8")
        self.start()

    def address(self, topic, password=PASSWORD):
        return f"mqtt://li:{password}@127.0.0.1:{self.port}/{topic}"

    def start(self):
        self._process = subprocess.Popen([MOSQUITTO, "-c", self._config])
        self._client = client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.username_pw_set("li", PASSWORD)
        client.on_message = lambda *given: self.heard.append(json.loads(given[2].payload))

        def connect():
            with suppress(OSError):
                return client.connect("127.0.0.1", self.port) == 0

        self._until(connect)
        client.subscribe("mine/alarms", qos=1)
        client.loop_start()

    def send(self, topic, payload, retain=False):
        self._client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(30)
        time.sleep(0.005)

    def kill(self):
        self._client.disconnect()
        self._client.loop_stop()
        self._process.kill()
        self._process.wait()


@pytest.fixture
def broker(tmp_path, until, monkeypatch):
    monkeypatch.setattr(control, "password_file", lambda: tmp_path / "private" / "passwords.json")
    broker = Broker(tmp_path, until)
    yield broker
    broker.kill()


def test_the_room_outlives_its_broker_and_trusts_only_fresh_messages(mine, broker, until):
    def shows(value):
        broker.send("mine/CH4 return", value)
        return mine.tiles().get("CH4 return", "  ")[1] == value

    broker.send("mine/CH4 return", "0.1", retain=True)
    feed, out = (Address.parse(broker.address(topic)) for topic in ("mine/#", "mine/alarms"))
    mine.control.start(feed, (), load_preset("gas"), out)
    until(lambda: mine.screen()["notes"])
    assert (mine.tiles(), mine.screen()["headline"]) == ({}, "Waiting for the first reading")
    until(lambda: shows("1.2"))
    sent = until(lambda: broker.heard)[0]
    assert (sent["change"], sent["sensor"], sent["kind"]) == ("raised", "CH4 return", "limit")

    for second in range(12):
        stale = {"value": 0.2, "time": time.time() - 1000 + second}
        broker.send("mine/CH4 return", json.dumps(stale))
    broker.send("mine/Temp", "20")
    until(lambda: "Temp" in mine.tiles())
    assert mine.tiles() == {"CH4 return": ("limit", "1.2"), "Temp": ("unlimited", "20")}

    broker.kill()
    until(lambda: mine.screen()["state"] == "lost")
    assert ("", "fault feed", True) in mine.alarms()
    broker.start()
    until(lambda: shows("0.3") and not any(is_on for *_, is_on in mine.alarms()))

    mine.control.close()
    mine.control = control.Control(mine.register)
    mine.control.resume()
    until(lambda: shows("0.4"))
    assert mine.journal() == [("CH4 return", "limit 1"), ("", "fault feed")]
    assert PASSWORD.encode() not in mine.register.path.read_bytes()


def test_a_wrong_password_is_a_fault_that_does_not_show_it(mine, broker, until):
    mine.control.start(Address.parse(broker.address("#", "wr0ng")), (), load_preset("gas"))
    until(lambda: "refused access" in mine.screen()["headline"])
    assert "wr0ng" not in json.dumps(mine.screen())
    assert broker.heard == []


@pytest.mark.parametrize("kind", ["limits", "grading", "forecast"])
def test_watch_reads_a_topic_and_sends_its_alarms(broker, until, kind, request):
    model, row = None, {"Dust": 2.5, "Temp": 20, "Wind": 3, "CH4": 1.6}
    if kind == "grading":
        model = request.getfixturevalue("grading_model")
    elif kind == "forecast":
        model, row = request.getfixturevalue("longwall")[0], {"Airflow": 2.4, "CH4 return": 1.6}
    broker.send("mine/gas", json.dumps(row), retain=True)
    notes = []

    def tell(note):
        notes.append(str(note))
        if "retained" in str(note):
            broker.send("mine/gas", json.dumps(row))

    options = {"preset": None if model else "gas", "publish": broker.address("mine/alarms")}
    with closing(
        minerisk.watch(model, broker.address("mine/gas"), tell=tell, **options)
    ) as batches:
        last = next(batches)[-1]
        assert (last["alarm"], last["hazard_grade"]) == (
            "hazard",
            "2" if kind == "forecast" else "4",
        )
        assert until(lambda: broker.heard)[0]["alarm_change"] == "raised"
        broker.kill()
        assert "does not answer" in next(batches)[-1]["flags"]
        broker.start()
    assert PASSWORD not in str(notes)
