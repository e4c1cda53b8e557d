"""The least-squares SVM with a bias: one linear system (Suykens and Vandewalle, 1999).

[ K + I / C   1 ] [ alpha ]   [ y ]
[ 1'          0 ] [ bias  ] = [ 0 ]
"""

from typing import NamedTuple

import numpy as np

from minerisk.solvers.multiclass import WALKOVER
from minerisk.utils.array_types import Floats
from minerisk.utils.parallel import checkpoint

_ACCURATE = 1e-3


class Expansion(NamedTuple):
    """Two-class machines on shared rows, whose margins are kernel @ weights + biases."""

    weights: Floats
    """Rows x problems."""
    biases: Floats
    converged: bool


def solve_least_squares(kernel: Floats, signs: Floats, C: float) -> Expansion:
    """Solve each problem in `signs` (problems x rows, 0 for a row that takes no part).

    It has not converged if a system is so ill-conditioned that its solution does not satisfy it.
    """
    weights, biases = np.zeros(signs.shape[::-1]), np.zeros(len(signs))
    converged = True
    for problem, sign in enumerate(signs):
        checkpoint()
        rows = np.flatnonzero(sign)
        if abs(sign.sum()) == len(rows):
            biases[problem] = np.sign(sign.sum()) * WALKOVER
            continue
        system = np.ones((len(rows) + 1, len(rows) + 1))
        system[:-1, :-1] = kernel[rows][:, rows]
        system[np.diag_indices(len(rows))] += 1 / C
        system[-1, -1] = 0
        targets = np.append(sign[rows], 0)
        try:
            solution = np.linalg.solve(system, targets)
        except np.linalg.LinAlgError:
            solution = np.linalg.lstsq(system, targets)[0]
        weights[rows, problem], biases[problem] = solution[:-1], solution[-1]
        converged &= bool(np.abs(system @ solution - targets).max() < _ACCURATE)
    return Expansion(weights, biases, converged)
