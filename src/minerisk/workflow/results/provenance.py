"""The record that lets a run be repeated."""

import platform
from collections.abc import Mapping
from datetime import date
from functools import cache
from importlib.metadata import version

from minerisk.utils.command_line import command_line
from minerisk.workflow.results.summaries import Provenance

_version = cache(version)
_PACKAGES = ("minerisk", "numpy", "scipy", "numba", "scikit-learn", "pandas")


def provenance(
    job: str, table: str | list[str], sha256: str, options: Mapping[str, object]
) -> Provenance:
    """Record a run of ``job``, whose ``options`` are named as the library's keywords."""
    files = [table] if isinstance(table, str) else table
    words = ["minerisk", *job.split(" ", 1), *files]
    for name, value in options.items():
        if value is None or value is False or value in ((), []):
            continue
        words.append("--" + name.replace("_", "-"))
        if isinstance(value, list | tuple):
            words.append(",".join(map(str, value)))
        elif value is not True:
            words.append(str(value))
    seed = options.get("seed")
    return Provenance(
        table=", ".join(files),
        sha256=sha256,
        date=date.today().isoformat(),
        seed=seed if isinstance(seed, int) else None,
        versions={"python": platform.python_version()} | {p: _version(p) for p in _PACKAGES},
        command=command_line(words),
    )
