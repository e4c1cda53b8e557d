"""Opening any feed: a file, a stream or an MQTT topic."""

import os
from collections.abc import Callable, Generator
from dataclasses import replace

from minerisk.messages import InputError, Message
from minerisk.workflow.feeds.mqtt import Address, message_batches
from minerisk.workflow.watching.lines import Batch, Log, batches

PASSWORD_VARIABLE = "MINERISK_MQTT_PASSWORD"


def is_address(log: object) -> bool:
    return isinstance(log, str) and ("://" in log or log.lower().startswith(("mqtt:", "mqtts:")))


def given_address(text: str) -> Address:
    """An address from the command line or from Python, whose password may be in the environment."""
    address = Address.parse(text)
    return replace(address, password=address.password or _password(address))


def _password(address: Address) -> str:
    return os.environ.get(PASSWORD_VARIABLE, "") if address.user else ""


def feed_batches(
    log: Log | Address, encoding: str | None, once: bool, tell: Callable[[Message], None]
) -> Generator[Batch]:
    if not isinstance(log, Address):
        return batches(log, encoding, once, tell)
    if once:
        raise InputError("An MQTT topic has no end, so leave out --once.")
    return message_batches(log, encoding, tell)
