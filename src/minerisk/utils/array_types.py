"""Names for the array types that the project passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Times = NDArray[np.datetime64]
Split = tuple[Ints, Ints]
"""The positions of the training rows and of the test rows."""
