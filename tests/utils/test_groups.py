import numpy as np
import pytest

from minerisk.utils.groups import codes, intersect, join, varies


def test_join_agrees_with_brute_force():
    rng = np.random.default_rng(3)
    first, second = codes(rng.integers(0, 70, 60)), codes(rng.integers(0, 70, 60))
    linked = (first[:, None] == first) | (second[:, None] == second)
    for _ in range(6):
        linked = linked @ linked
    joined = join(first, second)
    assert ((joined[:, None] == joined) == linked).all()


@pytest.mark.parametrize("seed", range(5))
def test_intersect_and_varies_agree_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.integers(12, size=30), rng.integers(-1, 2, size=30)
    both = intersect(first, second)
    together = (first == first[:, None]) & (second == second[:, None])
    assert ((both == both[:, None]) == together).all()
    assert varies(first, second).tolist() == [len(set(second[first == g])) > 1 for g in first]
