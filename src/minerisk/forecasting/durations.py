"""Lengths of time as people write them."""

import re
from datetime import timedelta

from minerisk.messages import InputError, Message, say

_UNITS = {
    1: r"s|secs?|seconds?|秒钟?",
    60: r"m|mins?|minutes?|分钟?",
    3600: r"h|hrs?|hours?|小时",
}


def read_duration(given: str | timedelta) -> float:
    """Seconds, from "3min", "90 s" or "1.5h". A bare number is refused, as its unit is unknown."""
    seconds = given.total_seconds() if isinstance(given, timedelta) else 0.0
    for size, unit in _UNITS.items():
        if found := re.fullmatch(rf"(\d{{1,6}}(?:[.,]\d+)?) *({unit})", str(given).strip().lower()):
            seconds = size * float(found[1].replace(",", "."))
    if seconds <= 0:
        raise InputError(
            "--horizon takes a time with its unit, such as 90s, 3min or 1h, not '{given}'.",
            given=given,
        )
    return seconds


def duration(seconds: float) -> Message:
    if seconds < 120:
        return say("{count} s", count=f"{seconds:.3g}")
    if seconds < 7200:
        return say("{count} min", count=f"{round(seconds / 60, 1):g}")
    return say("{count} h", count=f"{round(seconds / 3600, 1):g}")
