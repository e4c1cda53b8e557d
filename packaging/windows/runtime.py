"""Assembles a Windows Python with minerisk in it. It runs on any system and needs micromamba."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PYTHON = "3.12"
SITE_PACKAGES = Path("Lib/site-packages")

# NumPy 2.5.5's OpenBLAS crashes in a matrix product if it uses its AVX2 routines on an AMD Zen 5.
_NUMPY = "numpy<2.5"
# conda's packages that come with Python, and that minerisk does not use.
_UNUSED_PACKAGES = {"ca-certificates", "packaging", "pip", "setuptools", "tk", "tzdata", "wheel"}
# Without _wmi, Python finds the same facts another way. With it, Python crashes under Wine 8.
_UNUSED_FILES = shutil.ignore_patterns(
    *("*.pdb", "__pycache__", "_test*", "_tkinter*", "_wmi*", "ensurepip", "idlelib", "lib2to3"),
    *("test", "tkinter", "turtle*", "tcl*.dll", "tk*.dll"),
)


class Part(NamedTuple):
    """A program or library, and the files that hold its licence."""

    name: str
    version: str
    licence: str
    files: list[Path]


def run(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True)


def require(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        sys.exit(f"Not on the PATH: {', '.join(missing)}. See docs/install.md.")


def conda_python(folder: Path, *options: str) -> None:
    channel = ("--override-channels", "--channel", "conda-forge")
    run("micromamba", "create", "-y", "-q", "-p", folder, *channel, *options, f"python={PYTHON}")


def add_python(folder: Path) -> list[Part]:
    """Put conda-forge's Python in a new folder. It runs from there without conda."""
    with TemporaryDirectory() as scratch:
        conda = Path(scratch, "python")
        conda_python(conda, "--platform", "win-64")
        for name in ("DLLs", "Lib"):
            shutil.copytree(conda / name, folder / name, ignore=_UNUSED_FILES)
        # Windows looks for a library beside the program, so nothing need be on the PATH.
        for file in [*conda.glob("*.exe"), *conda.glob("*.dll"), *conda.glob("Library/bin/*.dll")]:
            if not _UNUSED_FILES(folder, [file.name]):
                shutil.copyfile(file, folder / file.name)
        records = [json.loads(path.read_bytes()) for path in conda.glob("conda-meta/*.json")]
    return [
        Part(record["name"], record["version"], record["license"], _conda_licences(record))
        for record in records
        if record["files"] and record["name"] not in _UNUSED_PACKAGES
    ]


def _conda_licences(record: dict) -> list[Path]:
    return list(Path(record["link"]["source"]).glob("info/licenses/*"))


def add_minerisk(folder: Path, extras: list[str]) -> None:
    """Install the checkout and what it needs. uv picks dependencies for Windows; pip would not."""
    site = folder / SITE_PACKAGES
    run(
        *(sys.executable, "-m", "uv", "pip", "install", "--quiet", "--link-mode", "copy"),
        *("--python", sys.executable, "--target", site, "--reinstall-package", "minerisk"),
        *("--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON),
        # These two are plain Python, and have no wheel to download.
        *("--only-binary", ":all:", "--no-binary", "minerisk", "--no-binary", "odfpy"),
        *(f"{ROOT}[{','.join(extras)}]", _NUMPY),
    )
    # These hold the paths of the computer that builds.
    shutil.rmtree(site / "bin", ignore_errors=True)
    for pattern in ("direct_url.json", "uv_*.json"):
        for path in site.glob(f"minerisk-*.dist-info/{pattern}"):
            path.unlink()
