"""Drawing triangles with a depth buffer. Numba compiles the loops once for each machine; they free Python's lock.

A mesh is (vertices, 3) places in the picture, with depth toward the camera, all in pixels; (vertices, 2) values; and
(n, 3) triangles, which face the camera when their corners run clockwise.
"""

import math
from collections.abc import Callable
from pickle import UnpicklingError

import numpy as np

from reenact.plumbing.arrays import Array

NOTHING = -1e4  # the values and the depth of a pixel that no triangle covers
_EDGE = 1.2  # pixels over which an edge fades, as it does in a sharp photo
_BEHIND = 4.0  # pixels of depth from which a surface is another one, and not the same one curving away
_LARGEST = 1e5  # square pixels. No triangle of a head is so large, and a damaged file's could take minutes.
_OVERLAP = 1e-3  # pixels by which triangles are grown, so that rounding leaves no gap between them


_ready: dict[Callable[..., None], Callable[..., None]] = {}


def _run(loops: Callable[..., None], *arrays: Array) -> None:
    if loops in _ready:
        return _ready[loops](*arrays)
    import numba  # half a second, which a command that draws nothing is spared

    def compiled(*, cache: bool = False) -> Callable[..., None]:
        return numba.njit(cache=cache, nogil=True, error_model="numpy")(loops)

    try:
        (found := compiled(cache=True))(*arrays)
    except (RuntimeError, OSError, EOFError, UnpicklingError):  # no folder can be written, or its files are damaged
        (found := compiled())(*arrays)
    _ready[loops] = found


def rasterised(places: Array, values: Array, triangles: Array, size: int) -> tuple[Array, Array]:
    """For each pixel of a square picture, the (2,) values of the nearest surface, and its depth."""
    found, depth = np.full((size, size, 2), NOTHING, np.float32), np.full((size, size), NOTHING, np.float32)
    _run(_fill, places, values, triangles, found, depth)
    return found, depth


def lay(layer: Array, picture: Array) -> None:
    """Put a float32 RGBA layer of 0 to 255 on a picture, in place."""
    _run(_lay, layer, picture)


def soften_edges(picture: Array, texture: Array, places: Array, at: Array, triangles: Array, depth: Array) -> None:
    """Smooth the steps, in place, wherever the head passes in front of something. `at` is on the RGBA texture."""
    _run(_overdraw, picture, texture, places, at, triangles, depth, np.zeros_like(depth))


def _lay(layer: Array, picture: Array) -> None:
    zero, half, full = np.float32(0), np.float32(0.5), np.float32(255)
    for row in range(len(layer)):
        for column in range(layer.shape[1]):
            if layer[row, column, 3] > half:
                share = min(full, layer[row, column, 3]) / full
                for channel in range(3):
                    old, new = (
                        np.float32(picture[row, column, channel]),
                        min(full, max(zero, layer[row, column, channel])),
                    )
                    picture[row, column, channel] = np.int32(old + share * (new - old) + half)


def _fill(places: Array, values: Array, triangles: Array, found: Array, depth: Array) -> None:
    """Unsigned indices spare Numba its check for negative ones, and single precision its conversions."""
    last, single, index = len(depth) - 1, np.float32, np.uint32
    zero, one, least = single(0), single(1), single(-_OVERLAP)
    for number in range(len(triangles)):
        a, b, c = index(triangles[number, 0]), index(triangles[number, 1]), index(triangles[number, 2])
        x, y, z, u, v = places[a, 0], places[a, 1], places[a, 2], values[a, 0], values[a, 1]
        bx, by, cx, cy = places[b, 0] - x, places[b, 1] - y, places[c, 0] - x, places[c, 1] - y
        area = bx * cy - by * cx
        if not 1e-6 < area < _LARGEST:  # nor is NaN
            continue
        bz, bu, bv = places[b, 2] - z, values[b, 0] - u, values[b, 1] - v
        cz, cu, cv = places[c, 2] - z, values[c, 0] - u, values[c, 1] - v
        left, right = max(0, math.ceil(x + min(zero, bx, cx))), min(last, math.floor(x + max(zero, bx, cx)))
        top, bottom = max(0, math.ceil(y + min(zero, by, cy))), min(last, math.floor(y + max(zero, by, cy)))
        bx, by, cx, cy = bx / area, by / area, cx / area, cy / area
        for row in range(top, bottom + 1):
            down, i = single(row) - y, index(row)
            for column in range(left, right + 1):
                across, j = single(column) - x, index(column)
                to_b, to_c = across * cy - down * cx, down * bx - across * by  # the shares of the way to each corner
                near = z + to_b * bz + to_c * cz
                if min(to_b, to_c, one - to_b - to_c) >= least and near > depth[i, j]:
                    depth[i, j], found[i, j, 0], found[i, j, 1] = (
                        near,
                        u + to_b * bu + to_c * cu,
                        v + to_b * bv + to_c * cv,
                    )


def _overdraw(
    picture: Array, texture: Array, places: Array, at: Array, triangles: Array, depth: Array, covered: Array
) -> None:
    """Sander et al.'s edge overdraw. Every outline is a side of a triangle that faces away, and the rest are hidden."""
    last = len(depth) - 1
    for number in range(len(triangles)):
        for side in range(3):
            a, b, c = triangles[number, side], triangles[number, (side + 1) % 3], triangles[number, (side + 2) % 3]
            x, y = places[a, 0], places[a, 1]
            dx, dy = places[b, 0] - x, places[b, 1] - y
            if not -_LARGEST < dx * (places[c, 1] - y) - dy * (places[c, 0] - x) < -1e-3:
                break
            left, right = max(0, math.ceil(x + min(0, dx) - _EDGE)), min(last, math.floor(x + max(0, dx) + _EDGE))
            top, bottom = max(0, math.ceil(y + min(0, dy) - _EDGE)), min(last, math.floor(y + max(0, dy) + _EDGE))
            for row in range(top, bottom + 1):
                for column in range(left, right + 1):
                    along = min(1, max(0, ((column - x) * dx + (row - y) * dy) / (dx * dx + dy * dy + 1e-9)))
                    if places[a, 2] + along * (places[b, 2] - places[a, 2]) < depth[row, column] + _BEHIND:
                        continue
                    u = min(last, max(0, int(at[a, 0] + along * (at[b, 0] - at[a, 0]) + 0.5)))
                    v = min(last, max(0, int(at[a, 1] + along * (at[b, 1] - at[a, 1]) + 0.5)))
                    apart = math.sqrt((column - x - along * dx) ** 2 + (row - y - along * dy) ** 2)
                    cover, before = (1 - apart / _EDGE) * min(1, texture[v, u, 3] / 255), covered[row, column]
                    if cover > before:
                        covered[row, column], share = cover, (cover - before) / (1 - before)
                        for channel in range(3):
                            old, new = picture[row, column, channel], min(255, max(0, texture[v, u, channel]))
                            picture[row, column, channel] = old + share * (new - old) + 0.5
