"""The types of array that the statistics pass around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Index = NDArray[Any]
Mask = NDArray[np.bool_]
