"""Whether a file is still as minerisk wrote it, so that replacing it loses nobody's work.

A CSV has no room for a checksum. So the SHA-256 of each output, in any format, is kept in the
user's own folder, as the name of an empty file. A file that is not recorded there is the user's.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

_KEPT = 200
"""How many records each of the 256 folders keeps. The oldest are removed."""


def record_output(path: Path, kind: str) -> None:
    """Note that minerisk wrote these bytes. If that fails, replacing them will need force."""
    with suppress(OSError):
        record = _record(path).with_suffix(f".{kind}")
        record.parent.mkdir(parents=True, exist_ok=True)
        record.touch()
        for old in sorted(record.parent.iterdir(), key=lambda each: each.stat().st_mtime)[:-_KEPT]:
            old.unlink()


def is_own_output(path: Path, *kinds: str) -> bool:
    """Whether minerisk wrote exactly these bytes, as one of these kinds of output."""
    with suppress(OSError):
        record = _record(path)
        return any(record.with_suffix(f".{kind}").exists() for kind in kinds)
    return False


def _record(path: Path) -> Path:
    from platformdirs import user_state_path

    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return user_state_path("minerisk", appauthor=False) / "outputs" / digest[:2] / digest[2:]
