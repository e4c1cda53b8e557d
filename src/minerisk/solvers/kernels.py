"""Kernels, and weighted sums of them.

Most kernels are a function of a distance or a dot product, which no parameter changes.
`KernelTable` keeps those measures, so a search computes them once.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy.spatial.distance import cdist

from minerisk.messages import InputError
from minerisk.utils.array_types import Floats

EXACT_ROWS = 3000
"""Past this many rows, no fit holds the kernel between all rows at once."""

SPLINE_KNOTS = np.array([-1.0, -0.5, 0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0])
"""Placed for scaled factors, which lie mostly between 0 and 2."""

MIN_EXPONENT = -60.0
"""The lowest exponent. It keeps clear of denormal numbers, which are slow."""

Kernel = Callable[[Floats, Floats], Floats]
"""A kernel whose parameters are set."""

_BLOCK_CELLS = 2**19
_LARGEST = 1e30  # Sums of such values still fit in single precision.
_TERM = re.compile(r"\s*(?:((?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)\s*\*)?\s*([a-z]+)\s*")


class KernelParams(NamedTuple):
    """The parameters of a kernel. Only the polynomial and the sigmoid use more than gamma."""

    gamma: float
    degree: int = 3
    coef0: float = 0.0


def _dot(A: Floats, B: Floats) -> Floats:
    return np.clip(A @ B.T, -_LARGEST, _LARGEST)


def _linear(dot: Floats, params: KernelParams) -> Floats:
    """x.z"""
    return dot.copy()


def _polynomial(dot: Floats, params: KernelParams) -> Floats:
    """(gamma x.z + coef0) ^ degree"""
    with np.errstate(over="ignore"):
        base = dot * params.gamma + params.coef0
        power: Floats = base.copy()
        for _ in range(params.degree - 1):
            power *= base
    return power.clip(-_LARGEST, _LARGEST, out=power)


def _sigmoid(dot: Floats, params: KernelParams) -> Floats:
    """tanh(gamma x.z + coef0)"""
    values = dot * params.gamma
    values += params.coef0
    np.tanh(values, out=values)
    return values


def _exponential(distance: Floats, params: KernelParams) -> Floats:
    """exp(-gamma distance)"""
    with np.errstate(over="ignore"):
        values = distance * -params.gamma
    values.clip(MIN_EXPONENT, 0, out=values)
    np.exp(values, out=values)
    return values


def _product_over_factors(left: Floats, right: Floats, lifted: bool = False) -> Floats:
    """The product of d, or if lifted of 1 + d^2, for the dot products d of each factor's terms.

    Both sides are factors x rows x terms. It goes a few rows at a time, to stay in fast memory.
    """
    product = np.ones((left.shape[1], right.shape[1]))
    right = np.ascontiguousarray(right.transpose(0, 2, 1))
    for rows in row_chunks(len(product), 16 * product.shape[1]):
        part, dots = product[rows], np.empty_like(product[rows])
        for a, b in zip(left[:, rows], right, strict=True):
            np.dot(a, b, out=dots)
            if lifted:
                np.square(dots, out=dots)
                dots += 1
            part *= dots
    return product


def _spline_basis(X: Floats, gamma: float) -> Floats:
    basis = np.ones((*X.T.shape, len(SPLINE_KNOTS) + 1))
    basis[..., 1:] = np.sqrt(gamma) * (X.T[..., None] - SPLINE_KNOTS).clip(0, _LARGEST)
    basis /= np.sqrt(np.einsum("frt,frt->fr", basis, basis))[..., None]
    return basis


def _spline(A: Floats, B: Floats, gamma: float) -> Floats:
    """For each factor, 1 + gamma * sum over knots t of (x - t)+ (z - t)+, scaled to 1 at x = z.

    Without the constant, one factor below every knot would zero the product over factors.
    """
    return _product_over_factors(_spline_basis(A, gamma), _spline_basis(B, gamma))


def _fourier(A: Floats, B: Floats, gamma: float) -> Floats:
    """For each factor, (1 - q^2) / (2 (1 - 2q cos(x - z) + q^2)), scaled to 1 at x = z.

    With gamma = q / (1 - q)^2 that is 1 / (1 + 4 gamma sin^2((x - z) / 2)).
    """
    left = np.stack([np.sin(A.T / 2), -np.cos(A.T / 2)], axis=2) * (2 * np.sqrt(gamma))
    right = np.stack([np.cos(B.T / 2), np.sin(B.T / 2)], axis=2)
    with np.errstate(over="ignore"):
        return 1 / _product_over_factors(left, right, lifted=True)


_MEASURED: dict[str, tuple[Kernel, Callable[[Floats, KernelParams], Floats]]] = {
    "linear": (_dot, _linear),
    "poly": (_dot, _polynomial),
    "rbf": (partial(cdist, metric="sqeuclidean"), _exponential),
    "sigmoid": (_dot, _sigmoid),
    "exponential": (partial(cdist, metric="euclidean"), _exponential),
    "laplacian": (partial(cdist, metric="cityblock"), _exponential),
}
"""Each kernel's measure between rows, and its function of that measure."""
_PER_FACTOR = {"spline": _spline, "fourier": _fourier}
KERNELS = (*_MEASURED, *_PER_FACTOR)


@lru_cache(maxsize=64)
def kernel_terms(name: str) -> tuple[tuple[float, str], ...]:
    """The weights and kernels in a name such as ``"rbf"`` or ``"0.7*rbf+0.3*linear"``."""
    matches = [_TERM.fullmatch(term) for term in name.split("+")]
    terms = tuple((float(match[1] or 1), match[2]) for match in matches if match)
    if len(terms) < len(matches) or not all(0 < w < 1e6 and k in KERNELS for w, k in terms):
        raise InputError(
            "There is no kernel '{name}'. Choose from: {known}; or a sum with positive weights, "
            "such as 0.7*rbf+0.3*linear.",
            name=name,
            known=", ".join(KERNELS),
        )
    return terms


class KernelTable:
    """A kernel between two sets of rows, for any parameters."""

    def __init__(self, name: str, A: Floats, B: Floats, dtype: DTypeLike = np.float64) -> None:
        self._terms = kernel_terms(name)
        self._A, self._B, self._dtype = A, B, dtype
        measures = {_MEASURED[kernel][0] for _, kernel in self._terms if kernel in _MEASURED}
        with np.errstate(over="ignore"):
            self._measured = {m: m(A, B).astype(dtype, copy=False) for m in measures}

    def __call__(self, params: KernelParams) -> Floats:
        total = self._term(*self._terms[0], params)
        for weight, kernel in self._terms[1:]:
            total += self._term(weight, kernel, params)
        return total

    def distances(self) -> Floats | None:
        """D, if the kernel is exp(-gamma D)."""
        (weight, kernel), *others = self._terms
        measure, function = _MEASURED.get(kernel, (_dot, None))
        exponential = not others and weight == 1 and function is _exponential
        return self._measured[measure] if exponential else None

    def _term(self, weight: float, kernel: str, params: KernelParams) -> Floats:
        if kernel in _MEASURED:
            measure, function = _MEASURED[kernel]
            values = function(self._measured[measure], params)
        else:
            values = _PER_FACTOR[kernel](self._A, self._B, params.gamma)
            values = values.clip(np.exp(MIN_EXPONENT), 1).astype(self._dtype, copy=False)
        if weight != 1:
            values *= weight
        return values


def kernel_matrix(
    name: str, A: Floats, B: Floats, gamma: float, degree: int = 3, coef0: float = 0.0
) -> Floats:
    """The kernel between each row of A and each row of B."""
    return KernelTable(name, A, B)(KernelParams(float(gamma), degree, coef0))


def scale_gamma(name: str, X: Floats, weights: Floats | None = None) -> float:
    """A gamma that suits the spread of X: 1 / (factors * variance), as in scikit-learn.

    Kernels of an unsquared distance take the like value in their own units.
    """
    factors, variance = X.shape[1], float(X.var()) if X.max() > X.min() else 0.0
    if weights is not None and variance:
        deviations = X - np.average(X.mean(axis=1), weights=weights)
        variance = float(np.average(np.square(deviations).mean(axis=1), weights=weights))
    spread = {
        "exponential": (factors * variance) ** 0.5,
        "laplacian": factors * variance**0.5,
    }.get(kernel_terms(name)[0][1], factors * variance)
    return 1 / spread if spread > 0 else 1.0


def row_chunks(rows: int, width: int) -> Iterator[slice]:
    """Slices of the rows, each small enough that its kernel against `width` rows is cheap."""
    step = max(16, _BLOCK_CELLS // max(1, width))
    return (slice(start, start + step) for start in range(0, rows, step))
