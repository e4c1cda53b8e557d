import numpy as np
import pytest

from minerisk.solvers.lssvm.elimination_tree import ELIMINATED, FIRST, LAST, PARENT, make_plan
from minerisk.solvers.multiclass import code_matrix

ROWS = 960


def signs_of(folds, scheme="ovo", classes=2):
    trained = np.arange(ROWS) * folds // ROWS != np.arange(folds)[:, None]
    return trained[:, None, :] * code_matrix(scheme, classes)[:, np.arange(ROWS) % classes]


def work_of(plan):
    """In factorisations of the first whole matrix."""
    sizes = plan.nodes[:, LAST] - plan.nodes[:, FIRST]
    return (sizes**3 - (sizes - plan.nodes[:, ELIMINATED]) ** 3).sum() / sizes[0] ** 3


@pytest.mark.parametrize(("folds", "most"), [(2, 0.3), (5, 1.85), (10, 2.3), (ROWS, 2.7)])
def test_the_folds_cost_a_few_factorisations(folds, most):
    plan = make_plan(signs_of(folds))
    assert work_of(plan) < most
    assert plan.memory < 2 * ROWS**2


def test_each_repeat_of_the_folds_has_its_own_order_of_rows():
    once = signs_of(5)
    shuffled = once[:, :, np.random.default_rng(0).permutation(ROWS)] != 0
    twice = np.concatenate([once, shuffled * np.sign(once.sum(axis=0))])
    assert work_of(make_plan(twice)) == 2 * work_of(make_plan(once))


@pytest.mark.parametrize(("classes", "matrices"), [(3, 1), (7, 1), (8, 2)])
def test_problems_on_the_same_rows_share_a_matrix(classes, matrices):
    plan = make_plan(signs_of(5, "ova", classes))
    assert (plan.nodes[:, PARENT] < 0).sum() == matrices
