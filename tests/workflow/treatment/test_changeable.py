import numpy as np
import pytest

from minerisk.workflow.treatment.changeable import round_figures


@pytest.mark.parametrize(
    ("low", "high", "small", "whole", "among", "not_among"),
    [
        (0, 100, 12, False, [0, 1, 37, 100], [0.5]),
        (152, 8107, 200, True, [152, 160, 990, 1100, 8107], [1050]),
        (0, 300, 0.01, False, [0, 0.015, 0.3, 1.7, 299], [0.155]),
        (3, 8, 3, True, [3, 4, 8], [3.5]),
        (0, 1, 1, True, [0, 1], [0.5]),
        (-12.3456, 4.56789, np.inf, False, [-12.345, -0.3, 4.567], [-12.3456, 4.568]),
    ],
)
def test_round_figures_stay_within_the_range(low, high, small, whole, among, not_among):
    figures = round_figures(low, high, high - low, small, whole)
    assert np.isin(among, figures).all()
    assert not np.isin(not_among, figures).any()
    assert low <= figures.min()
    assert figures.max() <= high
    assert len(figures) < 1000
