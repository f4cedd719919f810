"""Named numbers for a kernel. It takes them far faster than a named tuple, and may change them."""

from typing import Any

import numpy as np


def record_of(**values: float) -> Any:
    """An array of one record, with a float field for each name."""
    return np.array([tuple(values.values())], [(name, float) for name in values])
