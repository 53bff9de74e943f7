"""The way from an image's pixels to the source's."""

from __future__ import annotations

from typing import Any

import numpy as np

from fovea._formats import Array
from fovea.v1.image_pb2 import LENS_MODEL_FISHEYE, Lens


def _project(matrix: Any, points: Array) -> Array:
    rows = np.reshape(matrix, (3, 3))
    mapped = points @ rows[:, :2].T + rows[:, 2]
    projected: Array = mapped[..., :2] / mapped[..., 2:]
    return projected


def _series(value: Array, *coefficients: float) -> Any:
    return sum(factor * value ** power for power, factor in enumerate(coefficients, 1))


def _distort(lens: Lens, points: Array) -> Array:
    x, y = points[..., 0], points[..., 1]
    r2 = x * x + y * y
    if lens.model == LENS_MODEL_FISHEYE:
        radius = np.maximum(np.sqrt(r2), np.finfo(float).tiny)
        angle = np.arctan(radius)
        scale = angle * (1 + _series(angle * angle, *lens.coefficients[:4])) / radius
        return np.stack([x * scale, y * scale], axis=-1)
    k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = lens.coefficients
    radial = (1 + _series(r2, k1, k2, k3)) / (1 + _series(r2, k4, k5, k6))
    return np.stack([x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + _series(r2, s1, s2),
                     y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) + _series(r2, s3, s4)],
                    axis=-1)


def to_source(points: Any, transform: Array, lens: Lens | None) -> Array:
    given = np.asarray(points, float)
    if lens is None:
        return _project(transform, given)
    return _project(list(lens.after), _distort(lens, _project(list(lens.before), given)))
