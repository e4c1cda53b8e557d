"""The inverse of a positive definite matrix, computed while other threads run.

SciPy's Python wrappers of LAPACK hold the interpreter's lock, which would make the folds of a
validation take turns. Its Cython interface offers the same routines, and ctypes releases the lock.
"""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address

from minerisk.utils.array_types import Floats

_NUMBER = ctypes.POINTER(ctypes.c_int)
_ROUTINE = ctypes.CFUNCTYPE(None, ctypes.c_char_p, _NUMBER, ctypes.c_void_p, _NUMBER, _NUMBER)
_STEPS = [
    _ROUTINE(get_cython_function_address("scipy.linalg.cython_lapack", name))
    for name in ("dpotrf", "dpotri")
]


def invert(matrix: Floats) -> Floats:
    """The matrix may be overwritten."""
    matrix = np.ascontiguousarray(matrix, dtype=np.float64)
    size, failure = ctypes.c_int(len(matrix)), ctypes.c_int(0)
    for step in _STEPS:
        step(b"L", size, matrix.ctypes.data, size, failure)
        if failure.value:
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
    # LAPACK's lower triangle is NumPy's upper one.
    return np.where(np.tri(len(matrix), dtype=bool), matrix.T, matrix)
