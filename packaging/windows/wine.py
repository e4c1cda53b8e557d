"""Runs Windows programs on Linux. It is written for Debian 12's Wine 8."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from runtime import require, run

_TOOLS = "x86_64-w64-mingw32-"


@contextmanager
def prefix(folder: Path) -> Iterator[None]:
    """Use the Windows 10 that is kept in this folder, making it if need be."""
    require("wine", "wineserver", f"{_TOOLS}as", f"{_TOOLS}ld")
    # NumPy needs Microsoft's C runtime, which comes with our Python, in place of Wine's.
    overrides = "ucrtbase=n,b;winedbg.exe,winemenubuilder.exe,mscoree,mshtml=d"
    os.environ.update(WINEPREFIX=str(folder), WINEDEBUG="-all", WINEDLLOVERRIDES=overrides)
    os.environ["LC_ALL"] = "C.UTF-8"  # Wine reads the names of files in this encoding.
    library = folder / "drive_c/windows/system32/bcryptprimitives.dll"
    try:
        if not library.exists():
            folder.mkdir(parents=True, exist_ok=True)
            run("wine", "winecfg", "-v", "win10")
            _build_random_library(library)
        yield
    finally:
        subprocess.run(["wineserver", "--kill"], check=False)  # It ends only this prefix.


def _build_random_library(path: Path) -> None:
    """Wheels written in Rust take random bytes from a library that Wine 8 lacks."""
    with TemporaryDirectory() as scratch:
        exports, empty = Path(scratch, "exports.def"), Path(scratch, "empty.o")
        forward = "ProcessPrng = advapi32.SystemFunction036"
        exports.write_text(f"LIBRARY {path.name}\nEXPORTS\n{forward}\n", encoding="ascii")
        run(f"{_TOOLS}as", "-o", empty, os.devnull)
        run(f"{_TOOLS}ld", "--shared", "-e", "0", "-o", path, empty, exports)


def windows_path(path: Path) -> str:
    return "Z:" + str(path.resolve()).replace("/", "\\")


def call(*command: object, cwd: Path) -> int:
    """Run a program and give its status. Python under Wine can write to a pipe, not to a file."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["wine", *map(str, command)], cwd=cwd, bufsize=0, **pipes) as program:
        program.stdin.close()
        with open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as output:
            shutil.copyfileobj(program.stdout, output)
    return program.returncode
