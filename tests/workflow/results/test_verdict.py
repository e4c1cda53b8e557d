"""The verdict and the report's banner follow the figures."""

import numpy as np
import pytest

import minerisk
from minerisk.report.pages import render_report

QUICK = {"target": "risk", "grades": "ascending", "method": "pca-naive-bayes"}


@pytest.fixture(scope="module")
def past(simulate):
    X, y = simulate(160, cuts=(0.6,), blur=0.8)
    return X.assign(risk=y)


def says_to_act(summary):
    shown = (render_report(summary, "en") + " ".join(map(str, summary.current_verdict))).lower()
    return "act on each" in shown or "act on the action grade" in shown


@pytest.mark.slow
def test_a_model_that_misses_many_hazards_is_not_one_to_act_on(past):
    sound = minerisk.train(past, **QUICK).training
    lax = minerisk.train(past, miss_rate=0.5, **QUICK).training
    assert (lax.scores.skill, lax.trust.level) == ("clear", "misses")
    assert f"misses {lax.scores.action.missed.estimate:.0%} of hazardous" in str(lax.verdict[-1])
    stored = lax.model_copy(update={"verdict": sound.verdict})
    assert [says_to_act(each) for each in (sound, lax, stored)] == [True, False, False]

    sound.scores.action.missed_by_grade["1"].low = 0.3
    assert "of the sites of grade 1" in str(sound.trust.headline)


def test_a_kept_column_that_decides_the_grade_is_named(past):
    leaked = past.assign(damage=past.risk * 5 + np.random.default_rng(0).random(len(past)))
    summary = minerisk.train(leaked, keep="damage", **QUICK).training
    assert "'damage' decides the grade" in str(summary.verdict[-1])
    assert not says_to_act(summary)


def test_two_mines_get_their_own_scores_and_no_pooled_claim(past):
    mines = np.where(np.arange(len(past)) < 15, "South", "North")
    summary = minerisk.train(past.assign(Mine=mines), group="Mine", **QUICK).training
    scores = summary.few_groups.scores
    assert [(name, own.accuracy.rows, own.trained_on) for name, own in scores.items()] == [
        ("North", 145, 15),
        ("South", 15, 145),
    ]
    alone = minerisk.train(past[15:], **QUICK).grade(past[:15]).likely_grade.astype(int)
    assert scores["South"].accuracy.estimate == pytest.approx((alone == past.risk[:15]).mean())
    assert "groups of 'Mine' (2) are too few" in str(summary.verdict[0])
    assert summary.scores.skill == "unknown"
    assert 'class="tiles"' not in render_report(summary, "en")


@pytest.mark.parametrize(("count", "pooled"), [(4, True), (8, None)])
def test_more_mines_keep_the_pooled_score(past, count, pooled):
    mines = past.assign(Mine=np.arange(len(past)) % count)
    summary = minerisk.train(mines, group="Mine", **QUICK).training
    assert (summary.few_groups and summary.few_groups.pooled) is pooled
    assert "The likely grade was right" in str(summary.verdict[0])
