"""The mean of a fitted Gaussian process. Unlike fitting, predicting needs no compiled code."""

from dataclasses import dataclass

from minerisk.solvers.kernels import kernel_matrix, row_chunks
from minerisk.utils.array_types import Floats

POWER = {"laplacian": 1, "rbf": 2}
"""The power of a distance in each kernel's exponent."""


@dataclass
class KernelExpansion:
    """A weighted sum of kernels around the centres, plus a linear function."""

    kernel: str
    column_weights: Floats
    centres: Floats
    multipliers: Floats
    slopes: Floats
    bias: Floats

    def __call__(self, X: Floats) -> Floats:
        outputs: Floats = X @ self.slopes + self.bias
        for rows in row_chunks(len(X), len(self.centres)):
            values = stationary_kernel(self.kernel, self.column_weights, X[rows], self.centres)
            outputs[rows] += values @ self.multipliers
        return outputs


def stationary_kernel(name: str, weights: Floats, A: Floats, B: Floats) -> Floats:
    return kernel_matrix(name, A * weights, B * weights, gamma=1 / POWER[name])
