import numpy as np
import pytest

from minerisk.solvers.multiclass import SCHEMES, class_scores, code_matrix, decode


def test_a_tied_vote_goes_to_the_margins_not_the_label_order():
    # 0 beats 1, 2 beats 0 and 1 beats 2: one vote each.
    circles = np.array([[3.0, -1.0, 1.0], [1.0, -1.0, 3.0], [1.0, -3.0, 1.0]])
    assert decode("ovo", 3, circles).tolist() == [0, 1, 2]


def test_margins_never_outweigh_a_vote():
    assert decode("ovo", 3, np.array([[0.01, 0.01, 1e9]])).tolist() == [0]


def test_the_graph_drops_one_class_at_each_node():
    # Pairs 01, 02, 03, 12, 13, 23. Class 0 has most votes, but meets 3 first; then 1 beats 3,
    # and 2 beats 1.
    margins = np.array([[2.0, 2.0, -1.0, -1.0, 1.0, -0.1]])
    assert decode("ovo", 4, margins).tolist() == [0]
    assert decode("dag", 4, margins).tolist() == [2]


def test_the_tree_stops_at_the_first_class_that_claims_the_row():
    assert code_matrix("tree", 4).tolist() == [[1, -1, -1, -1], [0, 1, -1, -1], [0, 0, 1, -1]]
    margins = np.array([[0.1, 5, 5], [-1, 0.1, 5], [-1, -1, 0.1], [-0.1, -0.1, -0.1]])
    assert decode("tree", 4, margins).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("classes", [2, 3, 4, 6])
def test_scores_agree_with_the_winner(scheme, classes):
    margins = np.random.default_rng(classes).normal(size=(2000, len(code_matrix(scheme, classes))))
    scores = class_scores(scheme, classes, margins)
    np.testing.assert_array_equal(scores.argmax(axis=1), decode(scheme, classes, margins))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_scores_do_not_jump_when_a_vote_changes_hands(scheme):
    margins = np.tile([0.0, 1.0, 2.0][: len(code_matrix(scheme, 3))], (201, 1))
    margins[:, 0] = np.linspace(-1, 1, 201)
    assert np.abs(np.diff(class_scores(scheme, 3, margins), axis=0)).max() < 0.011
