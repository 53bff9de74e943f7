"""Python's values as parameters and stages."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from typing import Any, Union

import numpy as np

from fovea.v1.catalog_pb2 import NumberList, Stage, Value

StageSpec = Union[str, Mapping[str, Any], Stage]


def to_params(params: Mapping[str, Any]) -> dict[str, Value]:
    return {name: _to_value(name, value) for name, value in params.items()}


def to_stage(spec: StageSpec) -> Stage:
    if isinstance(spec, Stage):
        return spec
    if isinstance(spec, str):
        return Stage(type=spec)
    if not isinstance(spec, Mapping) or "type" not in spec:
        raise TypeError("a stage is a type's name, or a dict such as {'type': 'gaussian', "
                        f"'sigma': 2}}, but not {spec!r}")
    params = dict(spec)
    own = {key: params.pop(key, "") for key in ("type", "name", "input")}
    return Stage(params=to_params(params), **own)


def _to_value(name: str, value: Any) -> Value:
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, bool):
        return Value(flag=value)
    if isinstance(value, str):
        return Value(text=value)
    if isinstance(value, numbers.Integral):
        return Value(integer=int(value))
    if isinstance(value, numbers.Real):
        return Value(number=float(value))
    if isinstance(value, (list, tuple, range)) and all(
            isinstance(element, numbers.Real) for element in value):
        return Value(list=NumberList(values=[float(element) for element in value]))
    raise TypeError(f"{name} is {value!r}. Allowed: a bool, a number, a str or a list of numbers")
