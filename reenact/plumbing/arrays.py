"""Names for the arrays that pass between modules."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Picture: TypeAlias = NDArray[Any]  # (height, width, 3), RGB, uint8
Points: TypeAlias = NDArray[Any]  # (n, 2), x then y, in pixels; 70 rows for a face
Matrix: TypeAlias = NDArray[Any]  # (2, 3), an affine map of points
