"""Builds dist/minerisk-VERSION-windows.zip, which holds Python, minerisk and all that they need."""

import argparse
import io
import os
import re
import shutil
import sys
import tomllib
from importlib import metadata, resources
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from runtime import (
    PYTHON,
    ROOT,
    SITE_PACKAGES,
    Part,
    add_minerisk,
    add_python,
    conda_python,
    require,
    run,
)

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
ZIP = ROOT / "dist" / f"minerisk-{PROJECT['version']}-windows.zip"
MOST_BYTES = 250_000_000

# Every other extra goes in, since nothing can be added without a network.
_EXTRAS_LEFT_OUT = {"benchmark", "cluster", "lint", "packaging", "test"}
_NOT_NEEDED_TO_RUN = (
    *("**/tests", "**/*.pyx", "**/*.pxd", "**/*.lib", "**/*.h", "**/*.hpp", "**/*.cpp"),
    *("pyarrow/include", "pyarrow/src", "pyarrow/*flight*"),
    # The pages use only Bokeh's *.min.js.
    *("bokeh/server/static/lib", "bokeh/server/static/js/lib", "bokeh/server/static/js/*[!n].js"),
)
_LICENCE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", "-o", type=Path, default=ZIP, help="the zip to write")
    output = parser.parse_args().output
    require("micromamba")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "minerisk")
        python = folder / "python"
        print("Gathering Python and the libraries", flush=True)
        parts = add_python(python)
        add_minerisk(python, sorted(PROJECT["optional-dependencies"].keys() - _EXTRAS_LEFT_OUT))
        add_licences(folder / "licences", parts + libraries(python / SITE_PACKAGES))
        trim(python / SITE_PACKAGES)
        isolate(python)
        add_launchers(folder)
        add_documents(folder)
        print("Compiling", flush=True)
        compile_bytecode(folder, Path(scratch, "compiler"))
        print("Packing", flush=True)
        packed = pack(folder)
        if (size := packed.stat().st_size) > MOST_BYTES:
            sys.exit(f"The zip has {size / 1e6:.0f} MB. The limit is {MOST_BYTES / 1e6:.0f} MB.")
        output.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(packed, output)
    print(f"Wrote {output} ({size / 1e6:.0f} MB)")


def libraries(site: Path) -> list[Part]:
    """What is installed, and distlib, whose launchers start it."""
    found = [*metadata.distributions(path=[str(site)]), metadata.distribution("distlib")]
    return [_library(each) for each in found if each.name != "minerisk"]


def _library(found: metadata.Distribution) -> Part:
    about = found.metadata
    classifiers = [line for line in about.get_all("Classifier", []) if line.startswith("License")]
    named = ", ".join(line.rpartition(" :: ")[2] for line in classifiers)
    licence = about.get("License-Expression") or named or about.get("License", "").split("\n")[0]
    files = [
        Path(file.locate())
        for file in found.files
        if "licenses" in file.parts or (_LICENCE.search(file.name) and ".py" not in file.suffix)
    ]
    # Some keep their licence's text, or only its name, in their metadata.
    files = files or [Path(file.locate()) for file in found.files if file.name == "METADATA"]
    return Part(found.name, found.version, licence, files)


def add_licences(folder: Path, parts: list[Part]) -> None:
    lines = ["Each part keeps its own licence, whose text is in the folder of its name.", ""]
    for part in sorted(parts, key=lambda part: part.name.lower()):
        lines.append(f"{part.name} {part.version}: {part.licence or 'see its folder'}")
        for number, file in enumerate(sorted(part.files), start=1):
            (folder / part.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / part.name / f"{number}-{file.name}")
    _write_for_windows(folder / "INDEX.txt", "\n".join(lines))


def trim(site: Path) -> None:
    for pattern in _NOT_NEEDED_TO_RUN:
        for path in list(site.glob(pattern)):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def isolate(python: Path) -> None:
    """With this file, Python ignores other Pythons' libraries, settings and registry keys."""
    paths = "\n".join([".", "DLLs", "Lib", SITE_PACKAGES.as_posix()])
    _write_for_windows(python / f"python{PYTHON.replace('.', '')}._pth", paths.replace("/", "\\"))


def add_launchers(folder: Path) -> None:
    app, command = PROJECT["gui-scripts"]["minerisk-app"], PROJECT["scripts"]["minerisk"]
    (folder / "bin").mkdir()
    (folder / "minerisk-app.exe").write_bytes(launcher("w64.exe", r"python\pythonw.exe", app))
    (folder / "bin/minerisk.exe").write_bytes(launcher("t64.exe", r"..\python\python.exe", command))


def launcher(stub: str, python: str, entry_point: str) -> bytes:
    """A program like those that pip makes, but which finds Python from its own folder."""
    module, function = entry_point.split(":")
    script = io.BytesIO()
    with ZipFile(script, "w") as archive:
        archive.writestr("__main__.py", f"from {module} import {function}\n{function}()\n")
    start = (resources.files("distlib") / stub).read_bytes()
    return start + f"#!<launcher_dir>\\{python}\r\n".encode() + script.getvalue()


def add_documents(folder: Path) -> None:
    for path in (Path(__file__).parent / "contents").iterdir():
        _write_for_windows(folder / path.name, path.read_text(encoding="utf-8"))
    shutil.copytree(ROOT / "docs", folder / "docs")


def _write_for_windows(path: Path, text: str) -> None:
    # Notepad needs the byte-order mark to show Chinese.
    encoding = "ascii" if text.isascii() else "utf-8-sig"
    path.write_text(text.rstrip() + "\n", encoding=encoding, newline="\r\n")


def compile_bytecode(folder: Path, compiler: Path) -> None:
    """A read-only folder could not keep it later. It ignores files' times, which unpacking changes.

    Bytecode is the same on every system, so this computer's build of that Python makes it.
    """
    conda_python(compiler)
    python = compiler / ("python.exe" if os.name == "nt" else "bin/python")
    options = ("-q", "-j", "0", "--invalidation-mode", "unchecked-hash", "-s", folder)
    run(python, "-I", "-W", "ignore", "-m", "compileall", *options, folder / "python/Lib")


def pack(folder: Path) -> Path:
    packed = folder.with_suffix(".zip")
    with ZipFile(packed, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            archive.write(path, path.relative_to(folder.parent))
    return packed


if __name__ == "__main__":
    main()
