"""Puts pixels into messages and takes them out, without the copies that Protobuf would make."""

from __future__ import annotations

from fovea.v1.image_pb2 import Image
from fovea.v1.session_pb2 import ClientMessage, ImageDelivery, ServerMessage

VARINT, FIXED64, SIZED, FIXED32 = 0, 1, 2, 5
FIXED_BYTES = {FIXED64: 8, FIXED32: 4}
TYPE_BITS = 3
DIGIT_BITS = 7
MORE = 1 << DIGIT_BITS
NOTHING = memoryview(b"")


def _varint(value: int) -> bytes:
    digits = bytearray()
    while value >= MORE:
        digits.append(value % MORE | MORE)
        value >>= DIGIT_BITS
    return bytes(digits + bytes([value]))


def _read_varint(data: memoryview, position: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        digit = data[position]
        value |= digit % MORE << shift
        position, shift = position + 1, shift + DIGIT_BITS
        if digit < MORE:
            return value, position


def _field_start(number: int, size: int) -> bytes:
    return _varint(number << TYPE_BITS | SIZED) + _varint(size)


def _cut_out(message: memoryview, number: int) -> tuple[bytes, memoryview]:
    """The message without one of its sized fields, and that field's contents."""
    end = 0
    while end < len(message):
        start = end
        tag, end = _read_varint(message, end)
        field, kind = divmod(tag, 1 << TYPE_BITS)
        if kind in FIXED_BYTES:
            end += FIXED_BYTES[kind]
            continue
        value, contents = _read_varint(message, end)
        end = contents + (value if kind == SIZED else 0)
        if field == number:
            return bytes(message[:start]) + bytes(message[end:]), message[contents:end]
    return bytes(message), NOTHING


def push_head(frame: Image, data_bytes: int) -> bytes:
    """All of the ClientMessage that pushes a frame, but for the data that end it."""
    fields: bytes = frame.SerializeToString()
    fields += _field_start(Image.DATA_FIELD_NUMBER, data_bytes)
    return _field_start(ClientMessage.PUSH_FIELD_NUMBER, len(fields) + data_bytes) + fields


def parse(data: memoryview) -> tuple[ServerMessage, memoryview]:
    """A message, and apart from it the data of its image. Damage is a DecodeError or IndexError."""
    if data[0] != ServerMessage.IMAGE_FIELD_NUMBER << TYPE_BITS | SIZED:
        return ServerMessage.FromString(bytes(data)), NOTHING
    outer, delivery = _cut_out(data, ServerMessage.IMAGE_FIELD_NUMBER)
    delivery_fields, image = _cut_out(delivery, ImageDelivery.IMAGE_FIELD_NUMBER)
    image_fields, pixels = _cut_out(image, Image.DATA_FIELD_NUMBER)
    message = ServerMessage.FromString(outer)
    message.image.MergeFromString(delivery_fields)
    message.image.image.MergeFromString(image_fields)
    return message, pixels
