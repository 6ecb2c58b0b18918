"""The type of a numpy array, whatever its shape and entries."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
