import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="session")
def real_data():
    """The folder of real tables, which the project may not redistribute."""
    folder = os.environ.get("MINERISK_DATA")
    if not folder:
        pytest.skip("set MINERISK_DATA to the folder of real tables")
    return Path(folder)


@pytest.fixture(scope="session")
def simulate():
    """Simulated sites whose danger rises with span and falls with strength; `noise` is unused."""

    def make(rows=120, seed=0, cuts=(-0.5, 0.8), blur=0.4):
        rng = np.random.default_rng(seed)
        z = rng.normal(size=(rows, 3))
        X = pd.DataFrame(
            {
                "span (m)": np.exp(3 + 0.5 * z[:, 0]).round(2),
                "strength (MPa)": (80 + 15 * z[:, 1]).round(2),
                "noise": z[:, 2].round(3),
            }
        )
        return X, np.digitize(z[:, 0] - 0.6 * z[:, 1] + blur * rng.normal(size=rows), cuts)

    return make


@pytest.fixture(scope="session")
def past_sites(simulate):
    """A simulated table with a category, empty cells and text grades."""
    X, y = simulate(90)
    X["rock"] = np.random.default_rng(1).choice(["granite", "shale"], len(X))
    X.loc[::9, "noise"] = np.nan
    return X.assign(risk=np.array(["low", "mid", "high"])[y])


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """Test workers share the cores, and idle BLAS threads would spin against each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """Keeps the tests' outputs out of the user's record of outputs."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            patch.setenv(name, str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def longwall():
    """A forecast of a simulated longwall, and a later log of it."""
    import minerisk

    model = minerisk.forecast(minerisk.simulate_longwall(40), "CH4 return", [1.0, 1.5])
    return model, minerisk.simulate_longwall(8, seed=1, start="2026-03-05 06:00")


@pytest.fixture
def until():
    """Waits for something that another thread does, and gives its value."""

    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "It did not happen in time."
            time.sleep(0.02)
        return value

    return wait
