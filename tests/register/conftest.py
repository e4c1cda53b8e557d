import numpy as np
import pandas as pd
import pytest

import minerisk

GRADES = ["low", "mid", "high"]


def past_table(cuts=(15, 25), grades=GRADES):
    """Simulated sites whose grade follows from the span alone."""
    rng = np.random.default_rng(0)
    span, depth = np.linspace(5, 35, 60).round(2), rng.uniform(100, 300, 60).round(1)
    risk = np.array(grades)[np.digitize(span + rng.normal(0, 0.7, 60), cuts)]
    return pd.DataFrame({"Span (m)": span, "Depth (m)": depth, "Risk": risk})


def trained(name, cuts=(15, 25), grades=GRADES):
    table = past_table(cuts, grades)
    model = minerisk.train(table, "Risk", grades=grades, keep="Span", method="lssvm")
    model.name = f"{name}.model"
    return model


@pytest.fixture(scope="session")
def past():
    return past_table()


@pytest.fixture(scope="session")
def model():
    """A span of 10 is low, 20 is mid and 30 is high."""
    return trained("stopes")


@pytest.fixture(scope="session")
def strict_model():
    """A span of 20 is already high."""
    return trained("strict", cuts=(13, 17))


@pytest.fixture(scope="session")
def two_grade_model():
    return trained("two", cuts=(25,), grades=["stable", "caving"])


@pytest.fixture(scope="session")
def survey():
    def make(spans, **columns):
        inputs = {"Site": list(spans), "Span (m)": list(spans.values()), "Depth (m)": 200.0}
        return pd.DataFrame(inputs | columns)

    return make


@pytest.fixture
def register(tmp_path):
    return minerisk.Register(tmp_path / "mine.db")


@pytest.fixture
def add(register, model, survey):
    def run(spans, date="2025-01-01", by=model, **columns):
        return register.add(survey(spans, **columns), by, date=date)

    return run


@pytest.fixture
def grades(register):
    """Each site's action grade, in the worklist's order."""
    return lambda **filters: {e.site: e.action_grade for e in register.worklist(**filters).sites}
