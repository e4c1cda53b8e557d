"""Starting and stopping the mine's control room, and starting it again after a restart."""

import base64
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import RLock

from platformdirs import user_config_path
from pydantic import BaseModel

from minerisk.messages import InputError, Message
from minerisk.monitoring.demo import Demo
from minerisk.monitoring.journal import Entry, Journal
from minerisk.monitoring.room import FEED, PROGRESS, AnyModel, Feed, Room
from minerisk.register.register import Register
from minerisk.register.storage.database import not_held
from minerisk.report.templating import file_name
from minerisk.tables.table import ReadOptions, Upload
from minerisk.workflow.feeds.mqtt import Address, Publisher, require_mqtt
from minerisk.workflow.feeds.sources import is_address
from minerisk.workflow.persistence.load import load
from minerisk.workflow.presets.preset import Preset

_SETUP, _MODELS = "control setup", "control models"


class Setup(BaseModel):
    """What the register keeps of a running room. It holds no password."""

    feed: str
    user: str = ""
    models: list[str] = []
    """Keys of ``Control.models``."""
    preset: Preset | None = None
    publish: str = ""
    publish_user: str = ""
    encoding: str | None = None
    decimal: str | None = None
    is_running: bool = True


class Control:
    def __init__(self, register: Register, lang: str = "en") -> None:
        self._state, self._lang = register.app_state, lang
        self.journal = Journal(register)
        self.room: Room | None = None
        self.publisher: Publisher | None = None
        self.problem: Message | None = None
        """Why the room could not be started again."""
        self.demo: Demo | None = None
        self._lock, self._demo_lock = RLock(), RLock()

    @property
    def setup(self) -> Setup | None:
        """The last one, even if it has been stopped."""
        kept = self._state.get(_SETUP)
        return Setup.model_validate(kept) if kept else None

    @property
    def models(self) -> dict[str, str]:
        """The name of each model that the room keeps, by its key."""
        return dict(self._state.get(_MODELS, {}))

    def keep_model(self, model: AnyModel) -> str:
        """A copy is kept, so that a file that is moved or a model that is deleted stops nothing."""
        key = model.sha256
        with self._lock:
            if key not in self.models:
                self._state.set(f"{_MODELS} {key}", base64.b64encode(model.to_bytes()).decode())
            self._state.set(_MODELS, self.models | {key: file_name(model.name)})
        return key

    def open_model(self, key: str) -> AnyModel:
        if (data := self._state.get(f"{_MODELS} {key}")) is None:
            raise not_held()
        model = load(Upload(self.models[key], base64.b64decode(data)))
        model.file_sha256 = key
        return model

    def remove_model(self, key: str) -> None:
        with self._lock:
            if (setup := self.setup) and setup.is_running and key in setup.models:
                raise InputError("The control room is running this model. Start it without, first.")
            self._state.set(_MODELS, {own: n for own, n in self.models.items() if own != key})
            self._state.set(f"{_MODELS} {key}", None)

    def start(
        self,
        log: str | Address,
        models: Sequence[AnyModel] = (),
        preset: Preset | None = None,
        publish: Address | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> None:
        """A refusal leaves the room that is running as it is."""
        ReadOptions(decimal=decimal)
        models = list({model.sha256: model for model in models}.values())
        with self._lock:
            if isinstance(log, Address):
                log = _with_password(log)
                publish = publish and publish.signed_in_as(log)
            if isinstance(log, Address) or publish:
                require_mqtt()
            publish = publish and _with_password(Publisher.checked(publish))
            room = Room(Feed.of(log, encoding, decimal), models, preset, self.journal)
            setup = Setup(
                feed=room.feed.name,
                user=log.user if isinstance(log, Address) else "",
                preset=preset,
                publish=str(publish or ""),
                publish_user=publish.user if publish else "",
                encoding=encoding,
                decimal=decimal,
                is_running=room.feed.can_reopen,
            )
            with suppress(InputError):  # On a full disk, the room must still run.
                setup.models = [self.keep_model(model) for model in models]
                self._state.set(_SETUP, setup.model_dump(mode="json"))
            self._halt()
            self.room, self.problem = room, None
            if publish:
                self.publisher = Publisher(publish)
                self.journal.publish = partial(self._send, self.publisher)
            room.start()

    def resume(self) -> None:
        """Go on where the last run of the app left off."""
        if not (setup := self.setup) or not setup.is_running:
            self.journal.begin("")
            return
        try:
            self.start(
                _address(setup.feed, setup.user) if is_address(setup.feed) else setup.feed,
                [self.open_model(key) for key in setup.models],
                setup.preset,
                _address(setup.publish, setup.publish_user) if setup.publish else None,
                setup.encoding,
                setup.decimal,
            )
        except InputError as error:
            self.problem, self.journal.source = error.message, setup.feed
            self.journal.add(FEED, "fault feed", error.message)

    def stop(self) -> None:
        """Stop for good. The alarms that are on end, but still need acknowledging."""
        with self._lock:
            if setup := self.setup:
                self._state.set(_SETUP, setup.model_dump(mode="json") | {"is_running": False})
            self._halt()
            self.problem = None
            self.journal.begin("")
            self.journal.flush()
            self.journal.keep(PROGRESS, self._state.get(PROGRESS, {}) | {"sensors": {}})

    def play_demo(self) -> None:
        """From its beginning."""
        with self._demo_lock:
            self.stop_demo()
            self.demo = Demo()

    def stop_demo(self) -> None:
        with self._demo_lock:
            if self.demo:
                self.demo.close()
            self.demo = None

    def close(self) -> None:
        """Stop with the app. Every alarm stays as it is."""
        with self._lock:
            self._halt()
            self.journal.close()
        self.stop_demo()

    def _halt(self) -> None:
        if self.room:
            self.room.stop()
        self.journal.publish = None
        if self.publisher:
            self.publisher.close()
        self.room = self.publisher = None

    def _send(self, publisher: Publisher, change: str, entry: Entry) -> None:
        times = {"raised": entry.raised, "over": entry.over, "acknowledged": entry.acknowledged}
        publisher.send(
            {
                "change": change,
                "id": entry.id,
                "sensor": entry.sensor or None,
                "kind": entry.family,
                "level": entry.level,
                "text": entry.text.render(self._lang),
                **{name: time and time.isoformat() for name, time in times.items()},
                "acknowledged_by": entry.by,
            }
        )


def _address(text: str, user: str) -> Address:
    return replace(Address.parse(text), user=user)


def password_file() -> Path:
    """Not in the register, which is copied and passed around."""
    return user_config_path("minerisk", appauthor=False) / "mqtt-passwords.json"


def _with_password(address: Address) -> Address:
    """Keep a password that is given, and give it back only for the same account and broker."""
    if not address.user:
        return address
    path, known = password_file(), {}
    key = f"{address.user} {replace(address, topic='')}"
    with suppress(OSError, ValueError):
        known = json.loads(path.read_bytes())
    if address.password and known.get(key) != address.password:
        with suppress(OSError):  # The password is then asked for again after a restart.
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            path.write_bytes(json.dumps(known | {key: address.password}).encode())
    return replace(address, password=address.password or known.get(key, ""))
