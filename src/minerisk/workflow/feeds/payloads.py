"""What an MQTT message may hold: a number on a sensor's topic, JSON, or lines of a CSV log."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from minerisk.audit.header_words import header_words
from minerisk.messages import Message, say
from minerisk.tables.log_reader import Line
from minerisk.tables.parsing.cells import read_number
from minerisk.tables.parsing.normalisation import shortened
from minerisk.workflow.logs.columns import TAG, UNIT, VALUE
from minerisk.workflow.logs.statuses import status_subject
from minerisk.workflow.watching.lines import MAX_LINE

SENDER = {"sender": "minerisk"}
"""Marks the alarms that are sent out, so that they are not read back as readings."""
LONG_HEADER = "Time,Place,Tag,Value,Unit,Status"
_TIME = re.compile(r"(date ?)?time( ?stamp)?|ts|date|时间戳?")
_PLACE = re.compile(r"place|location|site|area|face|station|(安装)?地点|位置|区域")
_DELIMITER = re.compile(r"[,;\t]")
_MOST_NOTES = 20


def csv_line(cells: Iterable[object]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(" ".join(str(c).split()) for c in cells)
    return text.getvalue().encode(errors="backslashreplace").decode()


class Payloads:
    """Numbers and JSON become the lines of a long log. CSV lines stay as they are."""

    def __init__(self, topic: str, encoding: str | None, tell: Callable[[Message], None]) -> None:
        self._fixed = re.split(r"[+#]", topic)[0].count("/")
        """How many levels are the same in every topic, and so name no sensor."""
        self._is_one_topic = not {"+", "#"} & set(topic)
        self._encoding, self._tell = encoding or "utf-8-sig", tell
        self._count, self._is_csv, self._noted = 0, False, set[str]()
        self.problem: Message | None = None

    def lines(self, topic: str, payload: bytes, is_retained: bool, arrived: float) -> list[Line]:
        text = payload.decode(self._encoding, "backslashreplace").strip()
        is_json = text.startswith(("{", "["))
        is_csv = not is_json and bool(_DELIMITER.search(text)) and not _is_number(text)
        if is_json and json.dumps(SENDER)[1:-1] in text:
            return []
        if is_retained:
            # It may be of any age. Only a header is as good as new.
            text = text.splitlines()[0] if is_csv else ""
            if not _is_header(text):
                self._note(topic, say("A retained message on {name} was passed over.", name=topic))
                return []
        try:
            if len(payload) > MAX_LINE:
                raise ValueError
            if is_csv or (self._is_csv and _is_number(text) and "," in text):
                return self._csv(topic, text.splitlines())
            levels = [level for level in topic.split("/")[self._fixed :] if level]
            content = json.loads(text, parse_float=str) if is_json else text
            shared = {"time": arrived, "topic": topic.rpartition("/")[2]}
            rows = [*_rows(content, [] if self._is_one_topic else levels, shared)] if text else []
        except (ValueError, RecursionError, OverflowError, OSError):
            self.problem = say("a message on {name} cannot be read", name=shortened(topic))
            return []
        if self._is_csv:
            self._note(topic, say("{name} holds no CSV lines, and is passed over.", name=topic))
            return []
        return self._numbered([LONG_HEADER] * bool(rows and not self._count) + rows)

    def _csv(self, topic: str, texts: list[str]) -> list[Line]:
        if not self._is_csv and (self._count or not _is_header(texts[0])):
            self.problem = say(
                "CSV lines on {name} need a header first, and a topic of their own",
                name=shortened(topic),
            )
            return []
        self._is_csv = True
        return self._numbered(texts)

    def _numbered(self, texts: list[str]) -> list[Line]:
        first, self._count = self._count + 1, self._count + len(texts)
        return [Line(number, text) for number, text in enumerate(texts, first)]

    def _note(self, topic: str, note: Message) -> None:
        if topic not in self._noted and len(self._noted) < _MOST_NOTES:
            self._noted.add(topic)
            self._tell(note)


def _is_number(text: str) -> bool:
    return read_number(text).status not in ("unreadable", "unknown", "empty")


def _is_header(text: str) -> bool:
    return bool(text) and not any(map(_is_number, _DELIMITER.split(text)))


def _rows(content: Any, names: list[str], shared: dict[str, Any]) -> Iterator[str]:
    """A line for each value. ``shared`` is what the objects around it said of all their values."""
    if isinstance(content, list):
        for item in content:
            yield from _rows(item, names, shared)
    elif isinstance(content, dict):
        roles = {key: _role(key, value) for key, value in content.items()}
        own = {role: content[key] for key, role in roles.items() if role}
        if "value" in own:
            tagged = [*names[:-1], str(own["tag"])] if "tag" in own else names
            yield from _rows(own["value"], tagged, shared | own)
            return
        # The keys name the sensors, so the topic can only name their place.
        around = [*names, str(own["tag"])] if "tag" in own else names
        statuses = {status_subject(key): value for key, value in content.items()}
        for key, value in content.items():
            if not roles[key] and status_subject(key) is None:
                status = {"status": s} if (s := statuses.get(header_words(key))) else {}
                yield from _rows(value, [*around, key], shared | own | status)
    else:
        *place, tag = names or [str(shared["topic"])]
        place = [str(shared.get("place") or ""), *place]
        cells = [" ".join(place), tag, "missing" if content is None else content]
        said = [shared.get(role) or "" for role in ("unit", "status")]
        yield csv_line([_time_text(shared["time"]), *cells, *said])


def _role(key: str, value: object) -> str | None:
    words = header_words(key)
    if isinstance(value, dict | list):
        return None
    roles = {"time": _TIME, "place": _PLACE, "unit": UNIT, "tag": TAG}
    if found := next((role for role, known in roles.items() if known.fullmatch(words)), None):
        return found
    if VALUE.fullmatch(words) and " " not in words:
        return "value"
    return "status" if status_subject(key) == "" else "tag" if words == "id" else None


def _time_text(stamp: Any) -> str:
    """Seconds or milliseconds since 1970, or ISO 8601, in one spelling."""
    try:
        seconds = float(stamp)
        moment = datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)
    except (TypeError, ValueError):
        try:
            moment = datetime.fromisoformat(str(stamp).replace("/", "-")).astimezone(UTC)
        except ValueError:
            return "2002-01-01T00:00:00.000+00:00"  # A time that cannot be read counts as stale.
    return moment.isoformat(timespec="milliseconds")
