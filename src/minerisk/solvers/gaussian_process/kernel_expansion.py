"""A fitted blend of kernels. Unlike fitting one, using one needs no compiled code."""

from dataclasses import dataclass

from minerisk.solvers.kernels import kernel_matrix, row_chunks
from minerisk.utils.array_types import Floats

POWER = {"laplacian": 1, "rbf": 2}
"""The power of a gap in each shape's exponent."""


@dataclass
class KernelExpansion:
    """A fitted machine: a kernel sum over centres, plus a plane."""

    kernel: str
    column_weights: Floats
    centres: Floats
    multipliers: Floats
    slopes: Floats
    bias: Floats

    def __call__(self, X: Floats) -> Floats:
        outputs: Floats = X @ self.slopes + self.bias
        for rows in row_chunks(len(X), len(self.centres)):
            values = curve(self.kernel, self.column_weights, X[rows], self.centres)
            outputs[rows] += values @ self.multipliers
        return outputs


def curve(shape: str, weights: Floats, A: Floats, B: Floats) -> Floats:
    return kernel_matrix(shape, A * weights, B * weights, gamma=1 / POWER[shape])
