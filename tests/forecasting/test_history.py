import numpy as np
import pytest

from minerisk.forecasting.history import GOOD, OWN_INPUTS, History, Past, Sampling


def history():
    sampling = Sampling(10, 30, np.array([120.0, 120.0]), -1, True, 0)
    return History(sampling, lambda values, time: [])


def rough_log(seed, rows=400):
    """Uneven rates, repeats, gaps, and every status."""
    rng = np.random.default_rng(seed)
    times = rng.choice([0, 7, 10, 45, 900], rows, p=[0.1, 0.3, 0.5, 0.09, 0.01]).cumsum() * 1.0
    status = rng.choice(4, (rows, 2), p=[0.1, 0.8, 0.05, 0.05]).astype(np.int8)
    return times, rng.random((rows, 2), dtype=np.float32).round(1), status


def seen(past):
    rows = np.arange(len(past.tick))
    return np.column_stack([past.inputs(rows), past.condition, past.lacking[past.tick]])


@pytest.mark.parametrize("seed", range(3))
def test_any_batches_give_the_same_inputs(seed):
    log, cut = rough_log(seed), history()
    ends = np.unique(np.random.default_rng(seed).integers(1, 400, 150))
    batches = zip(*(np.split(each, ends) for each in log), strict=True)
    in_batches = Past.joined([cut.read(*batch) for batch in batches])
    assert np.array_equal(seen(in_batches), seen(history().read(*log)))


@pytest.mark.parametrize("seed", range(3))
def test_later_rows_change_no_earlier_input(seed):
    log, other = rough_log(seed), rough_log(seed + 10)
    changed = [np.concatenate([own[:200], new[200:]]) for own, new in zip(log, other, strict=True)]
    changed[0][200:] += log[0][199] - other[0][200]
    assert np.array_equal(seen(history().read(*changed))[:200], seen(history().read(*log))[:200])


def test_the_inputs_of_a_ramp_are_the_known_ones():
    values = np.column_stack([np.arange(300), np.ones(300)]).astype(np.float32)
    past = history().read(30.0 * np.arange(300), values, np.full((300, 2), GOOD))
    inputs = past.inputs(np.array([299]))[0]
    # An exponential mean with rate a trails a unit ramp by (1 - a) / a, and is one tick old.
    assert inputs[2:6] == pytest.approx(-1 / (1 - np.exp(-1 / np.array([1, 2, 4, 8]))), abs=1e-3)
    assert list(inputs[14:17]) == [-3, -11, -39]
    assert list(inputs[OWN_INPUTS:]) == [1, 0, 0, 0, 0]
