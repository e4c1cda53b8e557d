import numpy as np
import pandas as pd
import pytest

from minerisk import RiskGrader
from minerisk.grading.explanation.reasons import log_odds


@pytest.mark.parametrize("directions", [None, {"depth": 1}])
def test_shared_work_gives_the_predictions_of_each_trial(directions):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(size=(400, 3)), columns=["depth", "span", "dip"])
    table = table.assign(same=1.0, rock=rng.choice(["coal", "shale", "granite"], 400))
    danger = table.depth + table.span * (table.rock == "coal") + rng.normal(0, 0.3, 400)
    table.loc[::9, "span"] = np.nan
    grader = RiskGrader(monotonic_cst=directions)
    fitted = grader.fit(table[:60], np.digitize(danger[:60], [1, 2])).fitted_
    sites = fitted.encoder.read(table)
    sites[0, 0] = 1e30

    together = fitted.ablated(sites).reshape(5, len(sites), 3)
    for factor, typical in enumerate(fitted.encoder.typical):
        trials = sites.copy()
        trials[:, factor] = typical
        assert together[factor] == pytest.approx(fitted.probabilities(trials), abs=1e-4)
    for row in (0, 9, 399):
        assert fitted.ablated(sites[[row]]) == pytest.approx(together[:, row], abs=1e-12)


@pytest.mark.filterwarnings("error")
def test_one_grade_has_no_odds():
    assert log_odds(np.ones((2, 1))).tolist() == [0, 0]
