# Generated from proto/fovea/v1/image.proto by clients/python/update_messages.py. Do not edit.
# flake8: noqa
# mypy: ignore-errors
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from google.protobuf.internal import containers as _containers
    from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
    from google.protobuf import descriptor as _descriptor
    from google.protobuf import message as _message
    from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union
    COLOR_MATRIX_BT601: ColorMatrix
    COLOR_MATRIX_BT709: ColorMatrix
    COLOR_RANGE_FULL: ColorRange
    COLOR_RANGE_LIMITED: ColorRange
    DESCRIPTOR: _descriptor.FileDescriptor
    ENCODING_JPEG: Encoding
    ENCODING_RAW: Encoding
    LENS_MODEL_BROWN_CONRADY: LensModel
    LENS_MODEL_FISHEYE: LensModel
    PIXEL_FORMAT_BAYER_BGGR16: PixelFormat
    PIXEL_FORMAT_BAYER_BGGR8: PixelFormat
    PIXEL_FORMAT_BAYER_GBRG16: PixelFormat
    PIXEL_FORMAT_BAYER_GBRG8: PixelFormat
    PIXEL_FORMAT_BAYER_GRBG16: PixelFormat
    PIXEL_FORMAT_BAYER_GRBG8: PixelFormat
    PIXEL_FORMAT_BAYER_RGGB16: PixelFormat
    PIXEL_FORMAT_BAYER_RGGB8: PixelFormat
    PIXEL_FORMAT_BGR8: PixelFormat
    PIXEL_FORMAT_BGRA8: PixelFormat
    PIXEL_FORMAT_FLOAT32: PixelFormat
    PIXEL_FORMAT_GRAY16: PixelFormat
    PIXEL_FORMAT_GRAY8: PixelFormat
    PIXEL_FORMAT_I420: PixelFormat
    PIXEL_FORMAT_NV12: PixelFormat
    PIXEL_FORMAT_RGB16: PixelFormat
    PIXEL_FORMAT_RGB8: PixelFormat
    PIXEL_FORMAT_RGBA8: PixelFormat
    PIXEL_FORMAT_RGB_FLOAT32: PixelFormat
    PIXEL_FORMAT_UNSPECIFIED: PixelFormat
    PIXEL_FORMAT_UYVY: PixelFormat
    PIXEL_FORMAT_YUYV: PixelFormat
    class Image(_message.Message):
        __slots__ = ["capture_time_ns", "data", "display_max", "display_min", "encoding", "format", "frame_id", "height", "lens", "matrix", "range", "revision", "space", "stage", "stream", "strides", "transform", "width"]
        CAPTURE_TIME_NS_FIELD_NUMBER: _ClassVar[int]
        DATA_FIELD_NUMBER: _ClassVar[int]
        DISPLAY_MAX_FIELD_NUMBER: _ClassVar[int]
        DISPLAY_MIN_FIELD_NUMBER: _ClassVar[int]
        ENCODING_FIELD_NUMBER: _ClassVar[int]
        FORMAT_FIELD_NUMBER: _ClassVar[int]
        FRAME_ID_FIELD_NUMBER: _ClassVar[int]
        HEIGHT_FIELD_NUMBER: _ClassVar[int]
        LENS_FIELD_NUMBER: _ClassVar[int]
        MATRIX_FIELD_NUMBER: _ClassVar[int]
        RANGE_FIELD_NUMBER: _ClassVar[int]
        REVISION_FIELD_NUMBER: _ClassVar[int]
        SPACE_FIELD_NUMBER: _ClassVar[int]
        STAGE_FIELD_NUMBER: _ClassVar[int]
        STREAM_FIELD_NUMBER: _ClassVar[int]
        STRIDES_FIELD_NUMBER: _ClassVar[int]
        TRANSFORM_FIELD_NUMBER: _ClassVar[int]
        WIDTH_FIELD_NUMBER: _ClassVar[int]
        capture_time_ns: int
        data: bytes
        display_max: float
        display_min: float
        encoding: Encoding
        format: PixelFormat
        frame_id: int
        height: int
        lens: Lens
        matrix: ColorMatrix
        range: ColorRange
        revision: int
        space: str
        stage: str
        stream: str
        strides: _containers.RepeatedScalarFieldContainer[int]
        transform: _containers.RepeatedScalarFieldContainer[float]
        width: int
        def __init__(self, stream: _Optional[str] = ..., stage: _Optional[str] = ..., frame_id: _Optional[int] = ..., capture_time_ns: _Optional[int] = ..., revision: _Optional[int] = ..., encoding: _Optional[_Union[Encoding, str]] = ..., format: _Optional[_Union[PixelFormat, str]] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., strides: _Optional[_Iterable[int]] = ..., matrix: _Optional[_Union[ColorMatrix, str]] = ..., range: _Optional[_Union[ColorRange, str]] = ..., transform: _Optional[_Iterable[float]] = ..., display_min: _Optional[float] = ..., display_max: _Optional[float] = ..., space: _Optional[str] = ..., lens: _Optional[_Union[Lens, _Mapping]] = ..., data: _Optional[bytes] = ...) -> None: ...
    class Lens(_message.Message):
        __slots__ = ["after", "before", "coefficients", "model"]
        AFTER_FIELD_NUMBER: _ClassVar[int]
        BEFORE_FIELD_NUMBER: _ClassVar[int]
        COEFFICIENTS_FIELD_NUMBER: _ClassVar[int]
        MODEL_FIELD_NUMBER: _ClassVar[int]
        after: _containers.RepeatedScalarFieldContainer[float]
        before: _containers.RepeatedScalarFieldContainer[float]
        coefficients: _containers.RepeatedScalarFieldContainer[float]
        model: LensModel
        def __init__(self, model: _Optional[_Union[LensModel, str]] = ..., coefficients: _Optional[_Iterable[float]] = ..., before: _Optional[_Iterable[float]] = ..., after: _Optional[_Iterable[float]] = ...) -> None: ...
    class Encoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class LensModel(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class PixelFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class ColorMatrix(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class ColorRange(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
else:
    """Generated protocol buffer code."""
    from google.protobuf.internal import builder as _builder
    from google.protobuf import descriptor as _descriptor
    from google.protobuf import descriptor_pool as _descriptor_pool
    from google.protobuf import symbol_database as _symbol_database
    _sym_db = _symbol_database.Default()
    DESCRIPTOR = _descriptor_pool.Default().AddSerializedFile(b'\n\x14\x66ovea/v1/image.proto\x12\x08\x66ovea.v1\"\xa4\x03\n\x05Image\x12\x0e\n\x06stream\x18\x01 \x01(\t\x12\r\n\x05stage\x18\x02 \x01(\t\x12\x10\n\x08\x66rame_id\x18\x03 \x01(\x04\x12\x17\n\x0f\x63\x61pture_time_ns\x18\x04 \x01(\x03\x12\x10\n\x08revision\x18\x05 \x01(\x04\x12$\n\x08\x65ncoding\x18\x06 \x01(\x0e\x32\x12.fovea.v1.Encoding\x12%\n\x06\x66ormat\x18\x07 \x01(\x0e\x32\x15.fovea.v1.PixelFormat\x12\r\n\x05width\x18\x08 \x01(\r\x12\x0e\n\x06height\x18\t \x01(\r\x12\x0f\n\x07strides\x18\n \x03(\r\x12%\n\x06matrix\x18\x0b \x01(\x0e\x32\x15.fovea.v1.ColorMatrix\x12#\n\x05range\x18\x0c \x01(\x0e\x32\x14.fovea.v1.ColorRange\x12\x11\n\ttransform\x18\r \x03(\x01\x12\x13\n\x0b\x64isplay_min\x18\x0e \x01(\x01\x12\x13\n\x0b\x64isplay_max\x18\x0f \x01(\x01\x12\r\n\x05space\x18\x11 \x01(\t\x12\x1c\n\x04lens\x18\x12 \x01(\x0b\x32\x0e.fovea.v1.Lens\x12\x0c\n\x04\x64\x61ta\x18\x10 \x01(\x0c\"_\n\x04Lens\x12\"\n\x05model\x18\x01 \x01(\x0e\x32\x13.fovea.v1.LensModel\x12\x14\n\x0c\x63oefficients\x18\x02 \x03(\x01\x12\x0e\n\x06\x62\x65\x66ore\x18\x03 \x03(\x01\x12\r\n\x05\x61\x66ter\x18\x04 \x03(\x01*/\n\x08\x45ncoding\x12\x10\n\x0c\x45NCODING_RAW\x10\x00\x12\x11\n\rENCODING_JPEG\x10\x01*A\n\tLensModel\x12\x1c\n\x18LENS_MODEL_BROWN_CONRADY\x10\x00\x12\x16\n\x12LENS_MODEL_FISHEYE\x10\x01*\xda\x04\n\x0bPixelFormat\x12\x1c\n\x18PIXEL_FORMAT_UNSPECIFIED\x10\x00\x12\x16\n\x12PIXEL_FORMAT_GRAY8\x10\x01\x12\x17\n\x13PIXEL_FORMAT_GRAY16\x10\x02\x12\x18\n\x14PIXEL_FORMAT_FLOAT32\x10\x03\x12\x15\n\x11PIXEL_FORMAT_RGB8\x10\x04\x12\x15\n\x11PIXEL_FORMAT_BGR8\x10\x05\x12\x16\n\x12PIXEL_FORMAT_RGBA8\x10\x06\x12\x16\n\x12PIXEL_FORMAT_BGRA8\x10\x07\x12\x15\n\x11PIXEL_FORMAT_YUYV\x10\x08\x12\x15\n\x11PIXEL_FORMAT_UYVY\x10\t\x12\x15\n\x11PIXEL_FORMAT_NV12\x10\n\x12\x15\n\x11PIXEL_FORMAT_I420\x10\x0b\x12\x1c\n\x18PIXEL_FORMAT_BAYER_RGGB8\x10\x0c\x12\x1c\n\x18PIXEL_FORMAT_BAYER_BGGR8\x10\r\x12\x1c\n\x18PIXEL_FORMAT_BAYER_GRBG8\x10\x0e\x12\x1c\n\x18PIXEL_FORMAT_BAYER_GBRG8\x10\x0f\x12\x16\n\x12PIXEL_FORMAT_RGB16\x10\x10\x12\x1c\n\x18PIXEL_FORMAT_RGB_FLOAT32\x10\x11\x12\x1d\n\x19PIXEL_FORMAT_BAYER_RGGB16\x10\x12\x12\x1d\n\x19PIXEL_FORMAT_BAYER_BGGR16\x10\x13\x12\x1d\n\x19PIXEL_FORMAT_BAYER_GRBG16\x10\x14\x12\x1d\n\x19PIXEL_FORMAT_BAYER_GBRG16\x10\x15*=\n\x0b\x43olorMatrix\x12\x16\n\x12\x43OLOR_MATRIX_BT601\x10\x00\x12\x16\n\x12\x43OLOR_MATRIX_BT709\x10\x01*;\n\nColorRange\x12\x17\n\x13\x43OLOR_RANGE_LIMITED\x10\x00\x12\x14\n\x10\x43OLOR_RANGE_FULL\x10\x01\x62\x06proto3')
    _builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
    _builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, 'fovea.v1.image_pb2', globals())
    if _descriptor._USE_C_DESCRIPTORS == False:
      DESCRIPTOR._options = None
      _ENCODING._serialized_start=554
      _ENCODING._serialized_end=601
      _LENSMODEL._serialized_start=603
      _LENSMODEL._serialized_end=668
      _PIXELFORMAT._serialized_start=671
      _PIXELFORMAT._serialized_end=1273
      _COLORMATRIX._serialized_start=1275
      _COLORMATRIX._serialized_end=1336
      _COLORRANGE._serialized_start=1338
      _COLORRANGE._serialized_end=1397
      _IMAGE._serialized_start=35
      _IMAGE._serialized_end=455
      _LENS._serialized_start=457
      _LENS._serialized_end=552
