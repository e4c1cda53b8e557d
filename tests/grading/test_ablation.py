import gc
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from minerisk import RiskGrader
from minerisk.grading.explanation.reasons import log_odds
from minerisk.grading.formulas.computed_factors import Formulas


@pytest.mark.parametrize("formulas", [{}, {"area": "depth * span", "load": "area + dip"}])
@pytest.mark.parametrize("directions", [None, {"depth": 1}])
def test_shared_work_gives_the_predictions_of_each_trial(directions, formulas):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(size=(2600, 3)), columns=["depth", "span", "dip"])
    table = table.assign(same=1.0, rock=rng.choice(["coal", "shale", "granite"], len(table)))
    table = table.assign(area=table.depth * table.span, load=table.depth * table.span + table.dip)
    danger = table.depth + table.span * (table.rock == "coal") + rng.normal(0, 0.3, len(table))
    table.loc[::9, "span"] = np.nan
    grader = RiskGrader(monotonic_cst=directions)
    fitted = grader.fit(table[:60], np.digitize(danger[:60], [1, 2])).fitted_
    fitted.formulas = Formulas(list(table), formulas)
    sites = fitted.encoder.read(table)
    sites[0, 0] = 1e30
    fixed = np.zeros(sites.shape, dtype=bool)
    fixed[1::2, 6] = True

    together = fitted.ablated(sites, fixed).reshape(7, len(sites), 3)
    for factor, typical in enumerate(fitted.encoder.typical):
        trials = sites.copy()
        trials[:, factor] = typical
        kept = fixed | np.isnan(sites[:, [factor]])
        trials = np.where(kept, trials, fitted.formulas.follow(sites, trials))
        assert np.abs(together[factor] - fitted.probabilities(trials)).max() < 1e-4
    for row in (0, 9, 10, 2599):
        alone = fitted.ablated(sites[[row]], fixed[[row]])
        assert alone == pytest.approx(together[:, row], abs=1e-12)


def test_trials_leave_no_arrays_for_the_garbage_collector():
    """The command line seldom collects, so a long table's trials would fill the memory."""
    sites = np.random.default_rng(0).normal(size=(5000, 4))
    fitted = RiskGrader().fit(sites[:40], sites[:40, 0] > 0).fitted_
    gc.disable()
    tracemalloc.start()
    try:
        fitted.ablated(sites, np.zeros(sites.shape, dtype=bool))
        assert tracemalloc.get_traced_memory()[0] < sites.nbytes
    finally:
        tracemalloc.stop()
        gc.enable()


@pytest.mark.filterwarnings("error")
def test_one_grade_has_no_odds():
    assert log_odds(np.ones((2, 1))).tolist() == [0, 0]
