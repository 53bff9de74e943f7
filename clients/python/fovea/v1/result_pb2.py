# Generated from proto/fovea/v1/result.proto by clients/python/update_messages.py. Do not edit.
# flake8: noqa
# mypy: ignore-errors
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fovea.v1 import table_pb2 as _table_pb2
    from google.protobuf.internal import containers as _containers
    from google.protobuf import descriptor as _descriptor
    from google.protobuf import message as _message
    from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union
    DESCRIPTOR: _descriptor.FileDescriptor
    class Bodies(_message.Message):
        __slots__ = ["count", "pixels_per_unit", "positions", "step", "time", "total_energy"]
        COUNT_FIELD_NUMBER: _ClassVar[int]
        PIXELS_PER_UNIT_FIELD_NUMBER: _ClassVar[int]
        POSITIONS_FIELD_NUMBER: _ClassVar[int]
        STEP_FIELD_NUMBER: _ClassVar[int]
        TIME_FIELD_NUMBER: _ClassVar[int]
        TOTAL_ENERGY_FIELD_NUMBER: _ClassVar[int]
        count: int
        pixels_per_unit: float
        positions: _containers.RepeatedScalarFieldContainer[float]
        step: int
        time: float
        total_energy: float
        def __init__(self, count: _Optional[int] = ..., positions: _Optional[_Iterable[float]] = ..., total_energy: _Optional[float] = ..., time: _Optional[float] = ..., step: _Optional[int] = ..., pixels_per_unit: _Optional[float] = ...) -> None: ...
    class Extrema(_message.Message):
        __slots__ = ["maximum", "minimum", "stage"]
        MAXIMUM_FIELD_NUMBER: _ClassVar[int]
        MINIMUM_FIELD_NUMBER: _ClassVar[int]
        STAGE_FIELD_NUMBER: _ClassVar[int]
        maximum: Extremum
        minimum: Extremum
        stage: str
        def __init__(self, stage: _Optional[str] = ..., minimum: _Optional[_Union[Extremum, _Mapping]] = ..., maximum: _Optional[_Union[Extremum, _Mapping]] = ...) -> None: ...
    class Extremum(_message.Message):
        __slots__ = ["value", "x", "y"]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        X_FIELD_NUMBER: _ClassVar[int]
        Y_FIELD_NUMBER: _ClassVar[int]
        value: float
        x: float
        y: float
        def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., value: _Optional[float] = ...) -> None: ...
    class Marker(_message.Message):
        __slots__ = ["text", "time_ns"]
        TEXT_FIELD_NUMBER: _ClassVar[int]
        TIME_NS_FIELD_NUMBER: _ClassVar[int]
        text: str
        time_ns: int
        def __init__(self, text: _Optional[str] = ..., time_ns: _Optional[int] = ...) -> None: ...
    class Pupil(_message.Message):
        __slots__ = ["a", "angle_deg", "b", "confidence", "visible", "x", "y"]
        ANGLE_DEG_FIELD_NUMBER: _ClassVar[int]
        A_FIELD_NUMBER: _ClassVar[int]
        B_FIELD_NUMBER: _ClassVar[int]
        CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
        VISIBLE_FIELD_NUMBER: _ClassVar[int]
        X_FIELD_NUMBER: _ClassVar[int]
        Y_FIELD_NUMBER: _ClassVar[int]
        a: float
        angle_deg: float
        b: float
        confidence: float
        visible: float
        x: float
        y: float
        def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., a: _Optional[float] = ..., b: _Optional[float] = ..., angle_deg: _Optional[float] = ..., confidence: _Optional[float] = ..., visible: _Optional[float] = ...) -> None: ...
    class Result(_message.Message):
        __slots__ = ["bodies", "camera_frame_id", "camera_time_ns", "capture_time_ns", "epoch", "extrema", "frame_id", "frame_name", "input", "markers", "markers_only", "media_time_ns", "publish_time_ns", "pupil", "ready_time_ns", "reflections", "revision", "run_id", "spots", "spots_truncated", "stats", "stream", "tables", "truth"]
        BODIES_FIELD_NUMBER: _ClassVar[int]
        CAMERA_FRAME_ID_FIELD_NUMBER: _ClassVar[int]
        CAMERA_TIME_NS_FIELD_NUMBER: _ClassVar[int]
        CAPTURE_TIME_NS_FIELD_NUMBER: _ClassVar[int]
        EPOCH_FIELD_NUMBER: _ClassVar[int]
        EXTREMA_FIELD_NUMBER: _ClassVar[int]
        FRAME_ID_FIELD_NUMBER: _ClassVar[int]
        FRAME_NAME_FIELD_NUMBER: _ClassVar[int]
        INPUT_FIELD_NUMBER: _ClassVar[int]
        MARKERS_FIELD_NUMBER: _ClassVar[int]
        MARKERS_ONLY_FIELD_NUMBER: _ClassVar[int]
        MEDIA_TIME_NS_FIELD_NUMBER: _ClassVar[int]
        PUBLISH_TIME_NS_FIELD_NUMBER: _ClassVar[int]
        PUPIL_FIELD_NUMBER: _ClassVar[int]
        READY_TIME_NS_FIELD_NUMBER: _ClassVar[int]
        REFLECTIONS_FIELD_NUMBER: _ClassVar[int]
        REVISION_FIELD_NUMBER: _ClassVar[int]
        RUN_ID_FIELD_NUMBER: _ClassVar[int]
        SPOTS_FIELD_NUMBER: _ClassVar[int]
        SPOTS_TRUNCATED_FIELD_NUMBER: _ClassVar[int]
        STATS_FIELD_NUMBER: _ClassVar[int]
        STREAM_FIELD_NUMBER: _ClassVar[int]
        TABLES_FIELD_NUMBER: _ClassVar[int]
        TRUTH_FIELD_NUMBER: _ClassVar[int]
        bodies: Bodies
        camera_frame_id: int
        camera_time_ns: int
        capture_time_ns: int
        epoch: int
        extrema: _containers.RepeatedCompositeFieldContainer[Extrema]
        frame_id: int
        frame_name: str
        input: str
        markers: _containers.RepeatedCompositeFieldContainer[Marker]
        markers_only: bool
        media_time_ns: int
        publish_time_ns: int
        pupil: Pupil
        ready_time_ns: int
        reflections: _containers.RepeatedCompositeFieldContainer[Spot]
        revision: int
        run_id: int
        spots: _containers.RepeatedCompositeFieldContainer[Spot]
        spots_truncated: bool
        stats: _containers.RepeatedCompositeFieldContainer[Stats]
        stream: str
        tables: _containers.RepeatedCompositeFieldContainer[_table_pb2.Table]
        truth: Truth
        def __init__(self, stream: _Optional[str] = ..., frame_id: _Optional[int] = ..., frame_name: _Optional[str] = ..., capture_time_ns: _Optional[int] = ..., ready_time_ns: _Optional[int] = ..., publish_time_ns: _Optional[int] = ..., media_time_ns: _Optional[int] = ..., revision: _Optional[int] = ..., pupil: _Optional[_Union[Pupil, _Mapping]] = ..., reflections: _Optional[_Iterable[_Union[Spot, _Mapping]]] = ..., spots: _Optional[_Iterable[_Union[Spot, _Mapping]]] = ..., extrema: _Optional[_Iterable[_Union[Extrema, _Mapping]]] = ..., bodies: _Optional[_Union[Bodies, _Mapping]] = ..., truth: _Optional[_Union[Truth, _Mapping]] = ..., spots_truncated: bool = ..., stats: _Optional[_Iterable[_Union[Stats, _Mapping]]] = ..., epoch: _Optional[int] = ..., tables: _Optional[_Iterable[_Union[_table_pb2.Table, _Mapping]]] = ..., input: _Optional[str] = ..., run_id: _Optional[int] = ..., camera_time_ns: _Optional[int] = ..., camera_frame_id: _Optional[int] = ..., markers: _Optional[_Iterable[_Union[Marker, _Mapping]]] = ..., markers_only: bool = ...) -> None: ...
    class Spot(_message.Message):
        __slots__ = ["eccentricity", "error", "id", "mass", "radius", "score", "x", "y"]
        ECCENTRICITY_FIELD_NUMBER: _ClassVar[int]
        ERROR_FIELD_NUMBER: _ClassVar[int]
        ID_FIELD_NUMBER: _ClassVar[int]
        MASS_FIELD_NUMBER: _ClassVar[int]
        RADIUS_FIELD_NUMBER: _ClassVar[int]
        SCORE_FIELD_NUMBER: _ClassVar[int]
        X_FIELD_NUMBER: _ClassVar[int]
        Y_FIELD_NUMBER: _ClassVar[int]
        eccentricity: float
        error: float
        id: int
        mass: float
        radius: float
        score: float
        x: float
        y: float
        def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., radius: _Optional[float] = ..., score: _Optional[float] = ..., id: _Optional[int] = ..., mass: _Optional[float] = ..., eccentricity: _Optional[float] = ..., error: _Optional[float] = ...) -> None: ...
    class Stats(_message.Message):
        __slots__ = ["clipped_black", "clipped_white", "focus", "histogram", "histogram_high", "histogram_low", "maximum", "mean", "minimum", "non_finite_pixels", "pixels", "stage", "standard_deviation"]
        CLIPPED_BLACK_FIELD_NUMBER: _ClassVar[int]
        CLIPPED_WHITE_FIELD_NUMBER: _ClassVar[int]
        FOCUS_FIELD_NUMBER: _ClassVar[int]
        HISTOGRAM_FIELD_NUMBER: _ClassVar[int]
        HISTOGRAM_HIGH_FIELD_NUMBER: _ClassVar[int]
        HISTOGRAM_LOW_FIELD_NUMBER: _ClassVar[int]
        MAXIMUM_FIELD_NUMBER: _ClassVar[int]
        MEAN_FIELD_NUMBER: _ClassVar[int]
        MINIMUM_FIELD_NUMBER: _ClassVar[int]
        NON_FINITE_PIXELS_FIELD_NUMBER: _ClassVar[int]
        PIXELS_FIELD_NUMBER: _ClassVar[int]
        STAGE_FIELD_NUMBER: _ClassVar[int]
        STANDARD_DEVIATION_FIELD_NUMBER: _ClassVar[int]
        clipped_black: float
        clipped_white: float
        focus: float
        histogram: _containers.RepeatedScalarFieldContainer[int]
        histogram_high: float
        histogram_low: float
        maximum: float
        mean: float
        minimum: float
        non_finite_pixels: int
        pixels: int
        stage: str
        standard_deviation: float
        def __init__(self, stage: _Optional[str] = ..., minimum: _Optional[float] = ..., maximum: _Optional[float] = ..., mean: _Optional[float] = ..., standard_deviation: _Optional[float] = ..., focus: _Optional[float] = ..., clipped_black: _Optional[float] = ..., clipped_white: _Optional[float] = ..., pixels: _Optional[int] = ..., non_finite_pixels: _Optional[int] = ..., histogram_low: _Optional[float] = ..., histogram_high: _Optional[float] = ..., histogram: _Optional[_Iterable[int]] = ...) -> None: ...
    class Truth(_message.Message):
        __slots__ = ["pupil", "reflections", "spots"]
        PUPIL_FIELD_NUMBER: _ClassVar[int]
        REFLECTIONS_FIELD_NUMBER: _ClassVar[int]
        SPOTS_FIELD_NUMBER: _ClassVar[int]
        pupil: Pupil
        reflections: _containers.RepeatedCompositeFieldContainer[Spot]
        spots: _containers.RepeatedCompositeFieldContainer[Spot]
        def __init__(self, pupil: _Optional[_Union[Pupil, _Mapping]] = ..., reflections: _Optional[_Iterable[_Union[Spot, _Mapping]]] = ..., spots: _Optional[_Iterable[_Union[Spot, _Mapping]]] = ...) -> None: ...
else:
    """Generated protocol buffer code."""
    from google.protobuf.internal import builder as _builder
    from google.protobuf import descriptor as _descriptor
    from google.protobuf import descriptor_pool as _descriptor_pool
    from google.protobuf import symbol_database as _symbol_database
    _sym_db = _symbol_database.Default()
    from fovea.v1 import table_pb2 as fovea_dot_v1_dot_table__pb2
    DESCRIPTOR = _descriptor_pool.Default().AddSerializedFile(b'\n\x15\x66ovea/v1/result.proto\x12\x08\x66ovea.v1\x1a\x14\x66ovea/v1/table.proto\"\xb3\x05\n\x06Result\x12\x0e\n\x06stream\x18\x01 \x01(\t\x12\x10\n\x08\x66rame_id\x18\x02 \x01(\x04\x12\x12\n\nframe_name\x18\x03 \x01(\t\x12\x17\n\x0f\x63\x61pture_time_ns\x18\x04 \x01(\x03\x12\x15\n\rready_time_ns\x18\x05 \x01(\x03\x12\x17\n\x0fpublish_time_ns\x18\x06 \x01(\x03\x12\x15\n\rmedia_time_ns\x18\x07 \x01(\x03\x12\x10\n\x08revision\x18\x08 \x01(\x04\x12\x1e\n\x05pupil\x18\t \x01(\x0b\x32\x0f.fovea.v1.Pupil\x12#\n\x0breflections\x18\n \x03(\x0b\x32\x0e.fovea.v1.Spot\x12\x1d\n\x05spots\x18\x0b \x03(\x0b\x32\x0e.fovea.v1.Spot\x12\"\n\x07\x65xtrema\x18\x0c \x03(\x0b\x32\x11.fovea.v1.Extrema\x12 \n\x06\x62odies\x18\r \x01(\x0b\x32\x10.fovea.v1.Bodies\x12\x1e\n\x05truth\x18\x0e \x01(\x0b\x32\x0f.fovea.v1.Truth\x12\x17\n\x0fspots_truncated\x18\x0f \x01(\x08\x12\x1e\n\x05stats\x18\x10 \x03(\x0b\x32\x0f.fovea.v1.Stats\x12\r\n\x05\x65poch\x18\x11 \x01(\x04\x12\x1f\n\x06tables\x18\x12 \x03(\x0b\x32\x0f.fovea.v1.Table\x12\r\n\x05input\x18\x13 \x01(\t\x12\x0e\n\x06run_id\x18\x14 \x01(\x04\x12\x1b\n\x0e\x63\x61mera_time_ns\x18\x15 \x01(\x04H\x00\x88\x01\x01\x12\x1c\n\x0f\x63\x61mera_frame_id\x18\x16 \x01(\x04H\x01\x88\x01\x01\x12!\n\x07markers\x18\x17 \x03(\x0b\x32\x10.fovea.v1.Marker\x12\x19\n\x0cmarkers_only\x18\x18 \x01(\x08H\x02\x88\x01\x01\x42\x11\n\x0f_camera_time_nsB\x12\n\x10_camera_frame_idB\x0f\n\r_markers_only\"\'\n\x06Marker\x12\x0c\n\x04text\x18\x01 \x01(\t\x12\x0f\n\x07time_ns\x18\x02 \x01(\x03\"|\n\x05Pupil\x12\t\n\x01x\x18\x01 \x01(\x01\x12\t\n\x01y\x18\x02 \x01(\x01\x12\t\n\x01\x61\x18\x03 \x01(\x01\x12\t\n\x01\x62\x18\x04 \x01(\x01\x12\x11\n\tangle_deg\x18\x05 \x01(\x01\x12\x12\n\nconfidence\x18\x06 \x01(\x01\x12\x14\n\x07visible\x18\x07 \x01(\x01H\x00\x88\x01\x01\x42\n\n\x08_visible\"\xad\x01\n\x04Spot\x12\t\n\x01x\x18\x01 \x01(\x01\x12\t\n\x01y\x18\x02 \x01(\x01\x12\x0e\n\x06radius\x18\x03 \x01(\x01\x12\r\n\x05score\x18\x04 \x01(\x01\x12\n\n\x02id\x18\x05 \x01(\x04\x12\x11\n\x04mass\x18\x06 \x01(\x01H\x00\x88\x01\x01\x12\x19\n\x0c\x65\x63\x63\x65ntricity\x18\x07 \x01(\x01H\x01\x88\x01\x01\x12\x12\n\x05\x65rror\x18\x08 \x01(\x01H\x02\x88\x01\x01\x42\x07\n\x05_massB\x0f\n\r_eccentricityB\x08\n\x06_error\"b\n\x07\x45xtrema\x12\r\n\x05stage\x18\x01 \x01(\t\x12#\n\x07minimum\x18\x02 \x01(\x0b\x32\x12.fovea.v1.Extremum\x12#\n\x07maximum\x18\x03 \x01(\x0b\x32\x12.fovea.v1.Extremum\"/\n\x08\x45xtremum\x12\t\n\x01x\x18\x01 \x01(\x01\x12\t\n\x01y\x18\x02 \x01(\x01\x12\r\n\x05value\x18\x03 \x01(\x01\"\x8c\x02\n\x05Stats\x12\r\n\x05stage\x18\x01 \x01(\t\x12\x0f\n\x07minimum\x18\x02 \x01(\x01\x12\x0f\n\x07maximum\x18\x03 \x01(\x01\x12\x0c\n\x04mean\x18\x04 \x01(\x01\x12\x1a\n\x12standard_deviation\x18\x05 \x01(\x01\x12\r\n\x05\x66ocus\x18\x06 \x01(\x01\x12\x15\n\rclipped_black\x18\x07 \x01(\x01\x12\x15\n\rclipped_white\x18\x08 \x01(\x01\x12\x0e\n\x06pixels\x18\t \x01(\r\x12\x19\n\x11non_finite_pixels\x18\n \x01(\r\x12\x15\n\rhistogram_low\x18\x0b \x01(\x01\x12\x16\n\x0ehistogram_high\x18\x0c \x01(\x01\x12\x11\n\thistogram\x18\r \x03(\r\"u\n\x06\x42odies\x12\r\n\x05\x63ount\x18\x01 \x01(\r\x12\x11\n\tpositions\x18\x02 \x03(\x02\x12\x14\n\x0ctotal_energy\x18\x03 \x01(\x01\x12\x0c\n\x04time\x18\x04 \x01(\x01\x12\x0c\n\x04step\x18\x05 \x01(\x04\x12\x17\n\x0fpixels_per_unit\x18\x06 \x01(\x01\"k\n\x05Truth\x12\x1e\n\x05pupil\x18\x01 \x01(\x0b\x32\x0f.fovea.v1.Pupil\x12#\n\x0breflections\x18\x02 \x03(\x0b\x32\x0e.fovea.v1.Spot\x12\x1d\n\x05spots\x18\x03 \x03(\x0b\x32\x0e.fovea.v1.Spotb\x06proto3')
    _builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
    _builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, 'fovea.v1.result_pb2', globals())
    if _descriptor._USE_C_DESCRIPTORS == False:
      DESCRIPTOR._options = None
      _RESULT._serialized_start=58
      _RESULT._serialized_end=749
      _MARKER._serialized_start=751
      _MARKER._serialized_end=790
      _PUPIL._serialized_start=792
      _PUPIL._serialized_end=916
      _SPOT._serialized_start=919
      _SPOT._serialized_end=1092
      _EXTREMA._serialized_start=1094
      _EXTREMA._serialized_end=1192
      _EXTREMUM._serialized_start=1194
      _EXTREMUM._serialized_end=1241
      _STATS._serialized_start=1244
      _STATS._serialized_end=1512
      _BODIES._serialized_start=1514
      _BODIES._serialized_end=1631
      _TRUTH._serialized_start=1633
      _TRUTH._serialized_end=1740
