"""Keeping the memory of one frame's arrays for the next frame's."""

import numpy as np

_BLOCK = 30 << 20  # bytes, just under the largest that glibc heeds


def keep_freed_memory() -> None:
    """glibc keeps freed memory only up to twice the largest block that it has seen freed.

    Short of that it hands each frame's arrays back to the system, and a quarter of the time goes on page faults.
    """
    np.empty(_BLOCK, np.uint8)
