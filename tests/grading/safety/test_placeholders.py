import numpy as np
import pytest

from minerisk.grading.safety.placeholders import is_code

SPANS = np.linspace(2.5, 24, 40).round(1)


def found(values, *codes, **how):
    column = np.array([*values, *codes], dtype=float)
    return column[is_code(column, column, **how)].tolist()


@pytest.mark.parametrize("copies", [1, 20])
@pytest.mark.parametrize(
    "code", [-999, -9999, 9999, 999, 999.9, 99.9, -99, -9, -1, -999.25, 65535, -32768, 9.9e37]
)
def test_codes_among_lengths(code, copies):
    assert found(SPANS, *[code] * copies) == [code] * copies
    assert is_code(np.array([code, 12.0, np.nan]), SPANS).tolist() == [True, False, False]


def test_one_code_does_not_hide_another():
    assert found(SPANS, -999, 999, 9999) == [-999, 999, 9999]


def test_a_code_that_repeats_may_lie_nearer():
    depths = np.linspace(50, 700, 30)
    assert found(depths, 999) == []
    assert found(depths, 999, 999, 999) == [999] * 3


def test_a_code_among_signed_values():
    assert found([-96, -40, -6, 0, 30, 85, 1245], -99, -1, -999) == [-999]
    assert found([8, 15, 22, 30], -1, -9, -99.9, signed=True) == [-99.9]


@pytest.mark.parametrize(
    "values",
    [
        [600, 750, 999, 1100],
        [-999, -850, -600, -420],
        [1, 2, 5, 10, 30, 80, 200, 450, 999],
        [12, 35, 48, 60, 99, 99, 99, 99.9],
        [1003, 1012, 999.9, 999],
        [-100, -20, 5, 30],
        [-1, 1, 1, -1],
        [-1, 0, 0, 0],
        [-1, 0, 1, 2, 3],
        [-1, -0.2, 0.1, 0.3],
        [-1, -1],
        [999],
    ],
)
def test_measurements_that_look_like_codes_stay(values):
    assert found(values) == []


def test_ordinary_columns_of_whole_numbers_seldom_lose_a_value():
    random = np.random.default_rng(0)
    draws = [
        lambda: random.lognormal(random.uniform(1, 6), 1.5, 60),
        lambda: 10 * random.pareto(1.2, 60),
        lambda: random.normal(0, 10 ** random.uniform(0, 3), 60),
        lambda: 100 * random.beta(0.5, 0.8, 60),
    ]
    assert sum(bool(found(draw().round())) for draw in draws for _ in range(250)) <= 1
