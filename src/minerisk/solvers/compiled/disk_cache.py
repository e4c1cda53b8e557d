"""Compiling with numba, and where the result is kept."""

import inspect
import secrets
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import config, njit
from platformdirs import user_cache_path

_Function = TypeVar("_Function", bound=Callable[..., Any])
# Windows limits the length of a path, so the trial file's name is as long as numba's longest.
_NAME_LENGTH = 96


def cached_njit(**options: Any) -> Callable[[_Function], _Function]:
    """numba's ``njit``, with its cache in the first folder that can be written to, or with none.

    The folders are NUMBA_CACHE_DIR, the one beside the source, and the user's own. numba must not
    try them itself: on Windows it tries a forbidden folder again, for hours.
    """

    def decorate(function: _Function) -> _Function:
        given = config.CACHE_DIR
        folder = _cache_folder(given, Path(inspect.getfile(function)).parent)
        config.CACHE_DIR = folder or ""  # numba reads this now, and not when it compiles.
        try:
            return cast(_Function, njit(cache=folder is not None, **options)(function))
        finally:
            config.CACHE_DIR = given

    return decorate


@cache
def _cache_folder(given: str, source_folder: Path) -> str | None:
    """The value for numba's CACHE_DIR, in which "" means beside the source."""
    if given and _is_writable(Path(given)):
        return given
    if _is_writable(source_folder / "__pycache__"):
        return ""
    own = user_cache_path("minerisk", appauthor=False)
    return str(own) if _is_writable(own) else None


def _is_writable(folder: Path) -> bool:
    """Only a trial can tell, since ``os.access`` ignores Windows' permissions."""
    trial = folder / secrets.token_hex(_NAME_LENGTH // 2)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        trial.touch()
        trial.unlink()
    except OSError:
        return False
    return True
