import numpy as np
import pandas as pd
import pytest

import minerisk


def trained(log):
    return minerisk.train(
        log, "Grade", grades="ascending", time_ordered=True, keep=["Gas"]
    ).training


@pytest.mark.slow
def test_grades_cut_from_a_logs_own_limits_show_no_clear_skill():
    log = (
        minerisk.simulate_longwall(12).iloc[::2, [1, 4, 5]].set_axis(["Gas", "Air", "Load"], axis=1)
    )
    peak = log["Gas"][::-1].rolling(3, min_periods=1).max()[::-1]
    summary = trained(log.assign(Grade=np.digitize(peak, [0.6, 0.8])))
    assert summary.scores.rps < summary.scores.guess_rps / 2
    assert summary.scores.skill == summary.trust.level == "weak"
    assert "not clearly better than" in str(summary.verdict[-1])
    assert "guessing" not in " ".join(map(str, summary.verdict))


@pytest.mark.slow
def test_a_sequence_that_needs_two_factors_keeps_its_clear_skill():
    log = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["Gas", "Air"])
    scores = trained(log.assign(Grade=(log["Gas"] > log["Air"]) * 1)).scores
    assert scores.skill == "clear" and scores.persistence.factor in ("Gas", "Air")
    assert scores.persistence.accuracy == pytest.approx(0.75, abs=0.08)
