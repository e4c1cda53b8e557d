"""One windowed app for each register. A second start learns the link of the first.

The running app holds a lock, which the system frees if the app dies. Its link is in a file that
only the user can read. That file counts only while the lock is held, so a crash does no harm.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from minerisk.messages import InputError

_PATIENCE_SECONDS = 180
_POLL_SECONDS = 0.3


class RunningApp(BaseModel):
    link: str
    """It holds the token."""
    folder: str
    """Where the app is installed."""


def install_folder() -> str:
    return str(Path(sys.prefix).resolve())


class SingleInstance:
    def __init__(self, register: Path) -> None:
        self._lock = FileLock(f"{register}.app.lock", timeout=_POLL_SECONDS, thread_local=False)
        self._file = Path(f"{register}.app.json")

    def acquire(self) -> RunningApp | None:
        """Give the app that is running, or None if this process is to run it.

        It waits while another app is starting or stopping.
        """
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                self._lock.acquire()
            except Timeout:
                with suppress(OSError, ValidationError):
                    return RunningApp.model_validate_json(self._file.read_bytes())
            except OSError:  # On a full disk, people must still be able to read their records.
                return None
            else:
                self.withdraw()
                return None
        raise InputError(
            "minerisk is already running, but does not answer. End it in Task Manager, or restart "
            "the computer."
        )

    def publish(self, link: str) -> None:
        self._write(RunningApp(link=link, folder=install_folder()).model_dump_json())

    def withdraw(self) -> None:
        """The file is emptied, since Windows cannot delete one that is being read."""
        self._write("")

    def close(self) -> None:
        self.withdraw()
        self._lock.release()

    def _write(self, text: str) -> None:
        if self._lock.is_locked:
            with suppress(OSError):
                self._file.touch(0o600)
                self._file.write_text(text, encoding="utf-8")
