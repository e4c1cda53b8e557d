"""Fit a least-squares SVM (Suykens and Vandewalle, 1999) by LU factorisation of its system:

[ K + I / C   1 ] [ alpha ]   [ y ]
[ 1'          0 ] [ bias  ] = [ 0 ]
"""

from typing import NamedTuple

import numpy as np

from minerisk.solvers.multiclass import ONE_CLASS_MARGIN
from minerisk.utils.array_types import Floats
from minerisk.utils.parallel import raise_if_cancelled

_ACCURATE = 1e-3


class DualSolution(NamedTuple):
    """Two-class models on shared rows, whose margins are kernel @ weights + biases."""

    weights: Floats
    """Rows x problems."""
    biases: Floats
    converged: bool


def solve_least_squares(kernel: Floats, signs: Floats, C: float) -> DualSolution:
    """Solve each problem in `signs` (problems x rows, 0 for a row that takes no part).

    The size of a row's sign is its weight, which scales its C.
    It has not converged if a system is so ill-conditioned that its solution does not satisfy it.
    """
    weights, biases = np.zeros(signs.shape[::-1]), np.zeros(len(signs))
    converged = True
    for problem, sign in enumerate(np.sign(signs)):
        raise_if_cancelled()
        rows = np.flatnonzero(sign)
        if abs(sign.sum()) == len(rows):
            biases[problem] = np.sign(sign.sum()) * ONE_CLASS_MARGIN
            continue
        system = np.ones((len(rows) + 1, len(rows) + 1))
        system[:-1, :-1] = kernel[rows][:, rows]
        system[np.diag_indices(len(rows))] += 1 / (C * np.abs(signs[problem, rows]))
        system[-1, -1] = 0
        targets = np.append(sign[rows], 0)
        try:
            solution = np.linalg.solve(system, targets)
        except np.linalg.LinAlgError:
            solution = np.linalg.lstsq(system, targets)[0]
        weights[rows, problem], biases[problem] = solution[:-1], solution[-1]
        converged &= bool(np.abs(system @ solution - targets).max() < _ACCURATE)
    return DualSolution(weights, biases, converged)
