"""Runs the test suite on Windows' Python, under Wine. All arguments go to pytest.

The first run sets up Python and Wine in build/wine. Delete that folder to begin again.
"""

import os
import shutil
import sys

import wine
from runtime import ROOT, SITE_PACKAGES, add_minerisk, add_python, require

HOME = ROOT / "build" / "wine"

_SITECUSTOMIZE = ROOT / "packaging" / "windows" / "wine_sitecustomize.py"
# A test that hangs or crashes fails with its traceback, and a new worker runs the rest.
_OPTIONS = (
    *("-n", "1", "--max-worker-restart", "20"),
    *("-o", "faulthandler_timeout=600", "-o", "faulthandler_exit_on_timeout=true"),
)


def main() -> int:
    python, requirements = HOME / "python", (ROOT / "pyproject.toml").read_bytes()
    installed = HOME / "installed.toml"
    with wine.prefix(HOME / "prefix"):
        if not (python / "python.exe").exists():
            require("micromamba")
            shutil.rmtree(python, ignore_errors=True)
            add_python(python)
        if not installed.exists() or installed.read_bytes() != requirements:
            add_minerisk(python, ["test"])
            shutil.rmtree(python / SITE_PACKAGES / "minerisk")  # The tests use the checkout.
            installed.write_bytes(requirements)
        shutil.copyfile(_SITECUSTOMIZE, python / SITE_PACKAGES / "sitecustomize.py")
        os.environ["PYTHONPATH"] = wine.windows_path(ROOT / "src")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        if data := os.environ.get("MINERISK_DATA"):
            os.environ["MINERISK_DATA"] = wine.windows_path(ROOT / data)
        return wine.call(python / "python.exe", "-m", "pytest", *_OPTIONS, *sys.argv[1:], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
