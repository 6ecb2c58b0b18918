"""The types of a numpy array, whatever its shape and entries, and of a random generator."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Generator: TypeAlias = "np.random.Generator"  # in quotes, as numpy imports it only when asked
