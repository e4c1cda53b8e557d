"""Messages from an MQTT broker as the lines of a log, and alarms sent to one."""

import json
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from queue import Empty, Full, Queue
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import unquote, urlsplit

from minerisk.messages import InputError, Message, say
from minerisk.workflow.feeds.payloads import SENDER, Payloads
from minerisk.workflow.watching.clock import SILENCE
from minerisk.workflow.watching.lines import MAX_LINE, Batch

if TYPE_CHECKING:
    from paho.mqtt.client import Client

_KEEPALIVE_SECONDS = 5
_MOST_WAITING = 20_000
_FIRST_DATE = 1e9
"""A smaller time has no year, and cannot be compared with this computer's clock."""


@dataclass(frozen=True)
class Address:
    """A topic at a broker. Its text never holds the user or the password."""

    host: str
    port: int
    topic: str
    uses_tls: bool = False
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"mqtt{'s' * self.uses_tls}://{host}:{self.port}/{self.topic}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """A refusal does not quote the address, since a part of it may be a password."""
        scheme, _, rest = text.strip().partition("://")
        # Split by hand, since a password or a topic may hold "#", and a password "/".
        account, _, rest = rest.rpartition("@")
        (user, _, password), (server, _, topic) = account.partition(":"), rest.partition("/")
        with suppress(ValueError):
            found, uses_tls = urlsplit(f"//{server}"), scheme.lower() == "mqtts"
            port, topic = found.port or (8883 if uses_tls else 1883), unquote(topic)
            levels = topic.removesuffix("/#").split("/") if topic != "#" else []
            is_valid = all(level == "+" or not {"+", "#", "\0"} & set(level) for level in levels)
            if scheme.lower() in ("mqtt", "mqtts") and found.hostname and topic and is_valid:
                found.hostname.encode("idna")
                return cls(found.hostname, port, topic, uses_tls, unquote(user), unquote(password))
        raise InputError(
            "Write an MQTT address as mqtt://HOST:PORT/TOPIC, such as mqtt://gateway:1883/mine/#."
        )

    def signed_in_as(self, other: "Address") -> Self:
        """With the other's account, if this has none and both are at the same broker."""
        is_same = replace(other, topic=self.topic, user="", password="") == self
        return replace(self, user=other.user, password=other.password) if is_same else self


def fresh_time(stamp: float) -> float:
    """A message's time, or -inf if it is far from now both as UTC and as local time."""
    now, offset = time.time(), time.localtime().tm_gmtoff
    is_stale = stamp > _FIRST_DATE and min(abs(now - stamp), abs(now + offset - stamp)) > SILENCE
    return float("-inf") if is_stale else stamp


def require_mqtt() -> None:
    try:
        import paho.mqtt.client  # noqa: F401
    except ImportError as error:
        raise InputError(
            'MQTT needs one more package. Install it with: pip install "minerisk[mqtt]"'
        ) from error


class _Connection:
    """Connects in the background, and again whenever the broker is lost."""

    def __init__(self, address: Address) -> None:
        require_mqtt()
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion

        self.address, self.client = address, Client(CallbackAPIVersion.VERSION2)
        self.problem: Message | None = None
        self._was_refused = False
        if address.user:
            self.client.username_pw_set(address.user, address.password or None)
        if address.uses_tls:
            self.client.tls_set()
        self.client.reconnect_delay_set(1, 2)
        self.client.on_connect = self._on_connect
        self.client.on_connect_fail = self.client.on_disconnect = self._on_lost

    def close(self) -> None:
        self.client.disconnect()
        self.client.loop_stop()

    def _open(self) -> None:
        self.client.connect_async(self.address.host, self.address.port, _KEEPALIVE_SECONDS)
        self.client.loop_start()

    def _connected(self) -> None:
        raise NotImplementedError

    def _on_connect(self, client: "Client", data: Any, flags: Any, reason: Any, more: Any) -> None:
        self._was_refused = reason.is_failure
        if reason.is_failure:
            self._refused(reason)
        else:
            self.problem = None
            self._connected()

    def _refused(self, reason: object) -> None:
        self.problem = say(
            "the broker of {name} refused access ({cause})", name=self.address, cause=reason
        )

    def _on_lost(self, *details: Any) -> None:
        if not self._was_refused:
            self.problem = say("the broker of {name} does not answer", name=self.address)
        self._was_refused = False


class _Subscription(_Connection):
    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self.arrived: Queue[tuple[str, bytes, bool, float]] = Queue(_MOST_WAITING)
        self.has_dropped = False
        self.client.on_message, self.client.on_subscribe = self._on_message, self._on_subscribe
        self._open()

    def _connected(self) -> None:
        # The session is clean, so the broker keeps no messages to pass off as new later.
        self.client.subscribe(self.address.topic, qos=1)

    def _on_subscribe(self, client: "Client", data: Any, mid: int, reasons: Any, more: Any) -> None:
        if reasons[0].is_failure:
            self._refused(reasons[0])

    def _on_message(self, client: "Client", data: Any, message: Any) -> None:
        payload = message.payload[: MAX_LINE + 1]
        try:
            self.arrived.put_nowait((message.topic, payload, message.retain, time.time()))
        except Full:
            self.has_dropped = True


def message_batches(
    address: Address, encoding: str | None, tell: Callable[[Message], None]
) -> Generator[Batch]:
    """The messages as lines, and an empty batch whenever a moment passes without any."""
    payloads, feed = Payloads(address.topic, encoding, tell), _Subscription(address)
    try:
        while True:
            lines = []
            with suppress(Empty):
                for count in range(2_000):
                    lines += payloads.lines(*feed.arrived.get(not count, 0.1))
            problem, payloads.problem = payloads.problem or feed.problem, None
            if feed.has_dropped:
                problem, feed.has_dropped = say("messages came too fast, and some were lost"), False
            yield Batch(lines, problem=problem)
    finally:
        feed.close()


class Publisher(_Connection):
    """Sends alarms to a topic. Under it, ``status`` says whether minerisk is running."""

    def __init__(self, address: Address, tell: Callable[[Message], None] | None = None) -> None:
        super().__init__(self.checked(address))
        self._tell = tell
        self._status = f"{address.topic}/status"
        self.client.max_queued_messages_set(_MOST_WAITING)
        self.client.will_set(self._status, _payload({"online": False}), qos=1, retain=True)
        self._open()

    @staticmethod
    def checked(address: Address) -> Address:
        if {"+", "#"} & set(address.topic):
            raise InputError("Alarms go to one topic, so its name cannot hold + or #.")
        return address

    @property
    def trouble(self) -> Message | None:
        return self.problem and say("Alarms are not being sent: {cause}.", cause=self.problem)

    def send(self, alarm: Mapping[str, object]) -> None:
        """While the broker is away, the alarms wait for it."""
        if self._tell and (trouble := self.trouble):
            self._tell(trouble)
        self.client.publish(self.address.topic, _payload(alarm), qos=1)

    def close(self) -> None:
        # A short replay may end before the first connection is made.
        last = _payload({"online": False})
        deadline = time.monotonic() + 2
        while not (self.client.is_connected() or self.problem) and time.monotonic() < deadline:
            time.sleep(0.02)
        time.sleep(0.05)  # What has waited for the connection goes first.
        with suppress(RuntimeError, ValueError):
            self.client.publish(self._status, last, qos=1, retain=True).wait_for_publish(2)
        super().close()

    def _connected(self) -> None:
        self.client.publish(self._status, _payload({"online": True}), qos=1, retain=True)


def _payload(fields: Mapping[str, object]) -> str:
    return json.dumps({**fields, **SENDER})
