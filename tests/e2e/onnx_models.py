"""Writes tiny ONNX models, so that the tests need no download. Field numbers are onnx.proto's."""

import struct
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

IR_VERSION = 8
ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7, "bool": 9,
                 "float16": 10, "float64": 11}
VARINT, LENGTH_DELIMITED, FIXED_32 = 0, 2, 5

Shape = Sequence[int | str]  # A name stands for a dynamic size.
Scalar = int | float | str | bytes
Attribute = int | float | str | Sequence[int]


def varint(number: int) -> bytes:
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def field(number: int, *values: Scalar) -> bytes:
    """A Protobuf field, repeated for each value."""
    def encode(value: Scalar) -> bytes:
        if isinstance(value, int):
            return varint(number << 3 | VARINT) + varint(value)
        if isinstance(value, float):
            return varint(number << 3 | FIXED_32) + struct.pack("<f", value)
        data = value.encode() if isinstance(value, str) else value
        return varint(number << 3 | LENGTH_DELIMITED) + varint(len(data)) + data
    return b"".join(map(encode, values))


def element_type(dtype: DTypeLike) -> int:
    return ELEMENT_TYPES[np.dtype(dtype).name]


def value_info(name: str, shape: Shape | None, dtype: DTypeLike) -> bytes:
    tensor = field(1, element_type(dtype))
    if shape is not None:
        sizes = [field(2 if isinstance(size, str) else 1, size) for size in shape]
        tensor += field(2, field(1, *sizes))
    return field(1, name) + field(2, field(1, tensor))


def attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, float | int | str):
        number, kind = {float: (2, 1), int: (3, 2), str: (4, 3)}[type(value)]
        return field(1, name) + field(number, value) + field(20, kind)
    return field(1, name) + field(8, *value) + field(20, 7)


class Model:
    """A graph under construction. Values go by their names, and an array becomes a weight.

        model = Model([1, 3, "height", "width"])
        model.output(model.node("Mul", model.input, np.float32([2])), name="twice")
        model.save(path, names="{0: 'cat'}")
    """

    def __init__(self, shape: Shape, dtype: DTypeLike = np.float32, name: str = "input",
                 opset: int = 13) -> None:
        self.input, self.dtype, self.opset = name, dtype, opset
        self.graph = field(2, "test")
        self.values = 0
        self.add_input(name, shape, dtype)

    def new_name(self) -> str:
        self.values += 1
        return f"value_{self.values}"

    def add_input(self, name: str, shape: Shape, dtype: DTypeLike = np.float32) -> str:
        self.graph += field(11, value_info(name, shape, dtype))
        return name

    def weight(self, array: np.ndarray, location: str | None = None) -> str:
        """With a location, the caller writes array.tobytes() to that file, beside the model."""
        name = self.new_name()
        tensor = field(1, *array.shape) + field(2, element_type(array.dtype)) + field(8, name)
        if location is None:
            tensor += field(9, array.tobytes())
        else:
            tensor += field(13, field(1, "location") + field(2, location)) + field(14, 1)
        self.graph += field(5, tensor)
        return name

    def node(self, operator: str, *inputs: str | np.ndarray, name: str | None = None,
             **attributes: Attribute) -> str:
        names = [each if isinstance(each, str) else self.weight(each) for each in inputs]
        name = name or self.new_name()
        self.graph += field(1, field(1, *names) + field(2, name) + field(4, operator)
                            + field(5, *(attribute(*item) for item in attributes.items())))
        return name

    def cast(self, value: str, dtype: DTypeLike) -> str:
        return self.node("Cast", value, to=element_type(dtype))

    def output(self, value: str, shape: Shape | None = None, dtype: DTypeLike | None = None,
               name: str = "output") -> None:
        """Its type is the input's by default. Without a shape, the runtime infers one."""
        self.node("Identity", value, name=name)
        self.graph += field(12, value_info(name, shape, dtype or self.dtype))

    def save(self, path: Path, **metadata: str) -> Path:
        entries = [field(1, key) + field(2, value) for key, value in metadata.items()]
        path.write_bytes(field(1, IR_VERSION) + field(7, self.graph)
                         + field(8, field(2, self.opset)) + field(14, *entries))
        return path


def identity_model(shape: Shape, dtype: DTypeLike = np.float32) -> Model:
    model = Model(shape, dtype)
    model.output(model.input, shape)
    return model


def constant_model(shape: Shape, outputs: Mapping[str, np.ndarray],
                   dtype: DTypeLike = np.float32) -> Model:
    """It reads its input, as a real network does, and gives these outputs whatever that holds."""
    model = Model(shape, dtype)
    largest = model.node("ReduceMax", model.cast(model.input, np.float32), keepdims=0)
    zero = model.node("Mul", largest, np.zeros((), np.float32))
    for name, array in outputs.items():
        value = model.node("Add", array.astype(np.float32), zero)
        model.output(model.cast(value, array.dtype), array.shape, array.dtype, name)
    return model
