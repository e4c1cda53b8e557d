"""Which browsers have signed in. The register remembers them, so a restart strands no open page."""

import hashlib
import secrets
from contextlib import suppress
from threading import Lock

from minerisk.messages import InputError
from minerisk.register.register import Register

_MOST_SESSIONS = 200
_STATE = "sessions"


class Sessions:
    """Only hashes are stored. Each includes the given token, so a new token signs everyone out."""

    def __init__(self, register: Register, given_token: str | None) -> None:
        self._state, self._token = register.app_state, given_token or ""
        self._hashes: list[str] = self._state.get(_STATE, [])
        self._lock = Lock()

    def holds(self, cookie: str) -> bool:
        return self._hash(cookie) in self._hashes

    def open(self) -> str:
        cookie = secrets.token_urlsafe()
        self._change(add=[self._hash(cookie)])
        return cookie

    def close(self, cookie: str) -> None:
        self._change(add=[], remove=self._hash(cookie))

    def _change(self, add: list[str], remove: str = "") -> None:
        def changed(hashes: list[str]) -> list[str]:
            return [*(own for own in hashes if own != remove), *add][-_MOST_SESSIONS:]

        # On a full disk, people must still be able to sign in and read.
        with self._lock, suppress(InputError):
            self._hashes = changed(self._hashes)
            # Another app may have added its own sessions to the same register.
            self._state.set(_STATE, changed(self._state.get(_STATE, [])))

    def _hash(self, cookie: str) -> str:
        return hashlib.sha256(ascii((cookie, self._token)).encode()).hexdigest()
