from itertools import product

import numpy as np
import pandas as pd
import pytest

from minerisk.audit.dependence.near_duplicates import near_duplicate_groups, near_past_cases
from minerisk.utils.groups import identical_rows


def groups_of(values):
    X = pd.DataFrame(values)
    return near_duplicate_groups(X, identical_rows(X))


@pytest.mark.parametrize(("width", "change"), [(4, 0.001), (6, 0.005), (8, 0.01), (30, 0.005)])
def test_cases_repeated_with_small_changes_are_grouped(width, change):
    rng = np.random.default_rng(width)
    case = rng.permutation(np.repeat(np.arange(100), 3))
    values = rng.uniform(50, 150, (100, width))[case] * rng.normal(1, change, (300, width))
    groups = groups_of(values)
    assert (pd.Series(groups).groupby(case).nunique() == 1).all()
    assert groups.max() + 1 >= 95


def test_one_repeated_case_is_found_among_many():
    values = np.random.default_rng(0).lognormal(size=(400, 7))
    values[399] = values[5] * 1.002
    assert groups_of(values).tolist() == [*range(399), 5]


@pytest.mark.parametrize("width", [1, 2, 3, 5, 10])
@pytest.mark.parametrize("rows", [12, 200, 3000])
def test_unrelated_rows_are_hardly_ever_grouped(width, rows):
    groups = groups_of(np.random.default_rng(rows + width).normal(size=(rows, width)))
    assert groups.max() + 1 >= 0.99 * rows - 1


def test_a_grid_of_ratings_has_only_exact_duplicates():
    grid = np.array(list(product(range(1, 6), repeat=4)), dtype=float)
    assert groups_of(np.vstack([grid, grid])).tolist() == [*range(625)] * 2


def test_small_steps_do_not_chain_a_table_into_one_group():
    path = np.linspace(0, 1, 600)[:, None] ** np.arange(1, 7)
    assert np.bincount(groups_of(path + 1)).max() <= 30


def test_units_do_not_matter():
    values = np.random.default_rng(1).uniform(1, 9, (60, 6)).repeat(2, axis=0)
    values[::2] *= 1.001
    assert groups_of(values * 1e-12).tolist() == groups_of(values).tolist()
    assert groups_of(values).max() == 59


def test_rows_of_another_category_or_with_other_gaps_are_not_near():
    X = pd.DataFrame(np.random.default_rng(2).uniform(1, 9, (50, 5)))
    X = pd.concat([X, X.iloc[:3] * 1.0001], ignore_index=True).assign(rock="shale")
    X.loc[50, "rock"], X.loc[51, 0] = "granite", np.nan
    assert groups_of(X)[50:].tolist() == [50, 51, 2]


@pytest.mark.parametrize("seed", range(5))
def test_rounded_copies_of_past_cases_are_told_from_new_sites(seed):
    rng = np.random.default_rng(seed)
    cases = rng.lognormal(2, 0.5, (140, 4))
    new = np.vstack([cases[:12], cases[80:]])
    seen = near_past_cases(cases[:80].round(1), new)
    assert seen[:12].all()
    assert seen[12:].sum() <= 2


def test_equal_ratings_do_not_make_a_new_site_a_past_case():
    ratings = np.random.default_rng(0).integers(1, 4, (200, 2)).astype(float)
    assert not near_past_cases(ratings[:100], ratings[100:]).any()


@pytest.mark.parametrize("copies", [0, 30])
def test_chance_neighbours_among_related_inputs_are_no_past_cases(copies):
    mistaken = 0
    for rng in map(np.random.default_rng, range(5)):
        cases = np.exp(3 + (rng.normal(size=(450, 3)) + 2 * rng.normal(size=(450, 1))) / 4.5)
        seen = near_past_cases(cases[:250], np.vstack([cases[:copies].round(1), cases[250:]]))
        assert seen[:copies].all()
        mistaken += seen[copies:].sum()
    assert mistaken <= 0.05 * 5 * copies
