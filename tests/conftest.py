import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of real tables, which the project may not redistribute."""
    folder = os.environ.get("MINERISK_DATA")
    if not folder:
        pytest.skip("set MINERISK_DATA to the folder of real tables")
    return Path(folder)
