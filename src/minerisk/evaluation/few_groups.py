"""Each group's own score, where there are too few groups to show how a new one would do."""

import numpy as np
import pandas as pd

from minerisk.evaluation.metrics import HeldOutPredictions, score
from minerisk.evaluation.results import FewGroups, GroupScore
from minerisk.evaluation.validation import FOLDS, Sites
from minerisk.splitting import dependence_groups
from minerisk.utils.array_types import Split

LARGEST_SHARE = 0.75
"""A group with more of the rows than this is tested by a model of too few to be like the final."""


def few_groups(
    column: str,
    names: pd.Categorical,
    sites: Sites,
    splits: list[Split],
    held_out: HeldOutPredictions,
) -> FewGroups | None:
    """None if there are enough groups. ``names`` holds each row's group."""
    members = np.asarray(names.codes, dtype=np.intp)
    sizes = np.bincount(members[members >= 0], minlength=1)
    count = int(np.count_nonzero(sizes))
    dominated = int(sizes.max()) > LARGEST_SHARE * len(members)
    # Rows without a group stand alone, so a mostly empty column leaves plenty of groups.
    if not dominated and (count >= FOLDS or sizes.sum() < len(members) / 2):
        return None
    trained_on = np.zeros(len(members), dtype=np.intp)
    for train, test in splits:
        trained_on[test] = len(train)
    clusters, scores = dependence_groups(sites.X, None, sites.time_ordered), {}
    for group in np.argsort(-sizes, kind="stable")[:FOLDS]:
        if (own := members[held_out.rows] == group).any():
            found = score(held_out.take(own), sites.grades, clusters)
            scores[str(names.categories[group])] = GroupScore(
                trained_on=round(trained_on[held_out.rows[own]].mean()),
                accuracy=found.accuracy,
                missed=found.action.missed,
                over_graded=found.action.over_graded,
            )
    return FewGroups(column=column, count=count, pooled=count > 2 and not dominated, scores=scores)
