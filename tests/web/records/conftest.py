import numpy as np
import pandas as pd
import pytest

import minerisk
from minerisk.register.register import Register

GRADES = ["low", "mid", "high"]


@pytest.fixture(scope="session")
def past():
    """Simulated sites whose grade follows from the span alone."""
    rng = np.random.default_rng(0)
    span = np.linspace(5, 35, 60).round(2)
    sites = pd.DataFrame({"Span (m)": span, "Depth (m)": rng.uniform(100, 300, 60).round(1)})
    noisy = span + rng.normal(0, 0.7, 60)
    return lambda cuts=(15, 25): sites.assign(Risk=np.array(GRADES)[np.digitize(noisy, cuts)])


@pytest.fixture(scope="session")
def model(past):
    """A span of 10 is low, 20 is mid and 30 is high."""
    return minerisk.train(past(), "Risk", grades=GRADES, keep="Span", rising=["Span (m)"])


@pytest.fixture(scope="session")
def strict_model(past):
    """A span of 20 is already high."""
    return minerisk.train(past((13, 17)), "Risk", grades=GRADES, keep="Span", method="lssvm")


@pytest.fixture
def register(tmp_path, model):
    register = Register(tmp_path / "mine.db", create=True)
    register.models.add(model, "stopes")
    return register


@pytest.fixture(scope="session")
def gas_model():
    """These tests serve no model."""


@pytest.fixture(scope="session")
def survey():
    """A CSV file. Its sites lie 100 m apart on a line, on two levels in turn."""

    def make(spans, date="2025-01-01", **columns):
        place = np.arange(len(spans))
        cells = {"Site": list(spans), "Date": date, "Level": np.where(place % 2, "L2", "L1")}
        cells |= {"Easting": 500_000 + 100 * place, "Northing": 4_000_000 + 20 * place}
        cells |= {"Span (m)": list(spans.values()), "Depth (m)": 200} | columns
        return pd.DataFrame(cells).dropna(axis=1, how="all").to_csv(index=False).encode()

    return make


@pytest.fixture
def add(client, upload, survey):
    """Adds a survey as its page does, and gives that page's address."""

    def run(spans, date="2025-01-01", choices=None, **columns):
        address = upload("/surveys/upload", "survey.csv", survey(spans, date, **columns))
        client.post(f"/tables/{address.split('/')[-1]}/choices", json=choices or {})
        assert client.post(address).status_code == 204
        return address

    return run
