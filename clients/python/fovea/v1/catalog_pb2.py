# Generated from proto/fovea/v1/catalog.proto by clients/python/update_messages.py. Do not edit.
# flake8: noqa
# mypy: ignore-errors
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fovea.v1 import image_pb2 as _image_pb2
    from fovea.v1 import table_pb2 as _table_pb2
    from google.protobuf.internal import containers as _containers
    from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
    from google.protobuf import descriptor as _descriptor
    from google.protobuf import message as _message
    from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union
    DESCRIPTOR: _descriptor.FileDescriptor
    PARAM_TYPE_CHOICE: ParamType
    PARAM_TYPE_FLAG: ParamType
    PARAM_TYPE_INTEGER: ParamType
    PARAM_TYPE_INTEGERS: ParamType
    PARAM_TYPE_NUMBER: ParamType
    PARAM_TYPE_NUMBERS: ParamType
    PARAM_TYPE_TEXT: ParamType
    STREAM_STATE_ENDED: StreamState
    STREAM_STATE_FAILED: StreamState
    STREAM_STATE_REMOVED: StreamState
    STREAM_STATE_RUNNING: StreamState
    STREAM_STATE_STARTING: StreamState
    STREAM_STATE_WAITING: StreamState
    class Catalog(_message.Message):
        __slots__ = ["accepts_code", "stage_types", "streams"]
        ACCEPTS_CODE_FIELD_NUMBER: _ClassVar[int]
        STAGE_TYPES_FIELD_NUMBER: _ClassVar[int]
        STREAMS_FIELD_NUMBER: _ClassVar[int]
        accepts_code: bool
        stage_types: _containers.RepeatedCompositeFieldContainer[StageType]
        streams: _containers.RepeatedCompositeFieldContainer[StreamInfo]
        def __init__(self, streams: _Optional[_Iterable[_Union[StreamInfo, _Mapping]]] = ..., stage_types: _Optional[_Iterable[_Union[StageType, _Mapping]]] = ..., accepts_code: bool = ...) -> None: ...
    class NumberList(_message.Message):
        __slots__ = ["values"]
        VALUES_FIELD_NUMBER: _ClassVar[int]
        values: _containers.RepeatedScalarFieldContainer[float]
        def __init__(self, values: _Optional[_Iterable[float]] = ...) -> None: ...
    class Output(_message.Message):
        __slots__ = ["format", "has_marks", "height", "lens", "name", "space", "transform", "width"]
        FORMAT_FIELD_NUMBER: _ClassVar[int]
        HAS_MARKS_FIELD_NUMBER: _ClassVar[int]
        HEIGHT_FIELD_NUMBER: _ClassVar[int]
        LENS_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        SPACE_FIELD_NUMBER: _ClassVar[int]
        TRANSFORM_FIELD_NUMBER: _ClassVar[int]
        WIDTH_FIELD_NUMBER: _ClassVar[int]
        format: _image_pb2.PixelFormat
        has_marks: bool
        height: int
        lens: _image_pb2.Lens
        name: str
        space: str
        transform: _containers.RepeatedScalarFieldContainer[float]
        width: int
        def __init__(self, name: _Optional[str] = ..., format: _Optional[_Union[_image_pb2.PixelFormat, str]] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., space: _Optional[str] = ..., transform: _Optional[_Iterable[float]] = ..., has_marks: bool = ..., lens: _Optional[_Union[_image_pb2.Lens, _Mapping]] = ...) -> None: ...
    class Param(_message.Message):
        __slots__ = ["choices", "default_value", "help", "is_action", "is_code", "is_path", "max", "max_length", "min", "name", "type"]
        CHOICES_FIELD_NUMBER: _ClassVar[int]
        DEFAULT_VALUE_FIELD_NUMBER: _ClassVar[int]
        HELP_FIELD_NUMBER: _ClassVar[int]
        IS_ACTION_FIELD_NUMBER: _ClassVar[int]
        IS_CODE_FIELD_NUMBER: _ClassVar[int]
        IS_PATH_FIELD_NUMBER: _ClassVar[int]
        MAX_FIELD_NUMBER: _ClassVar[int]
        MAX_LENGTH_FIELD_NUMBER: _ClassVar[int]
        MIN_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        TYPE_FIELD_NUMBER: _ClassVar[int]
        choices: _containers.RepeatedScalarFieldContainer[str]
        default_value: Value
        help: str
        is_action: bool
        is_code: bool
        is_path: bool
        max: float
        max_length: int
        min: float
        name: str
        type: ParamType
        def __init__(self, name: _Optional[str] = ..., type: _Optional[_Union[ParamType, str]] = ..., default_value: _Optional[_Union[Value, _Mapping]] = ..., help: _Optional[str] = ..., min: _Optional[float] = ..., max: _Optional[float] = ..., choices: _Optional[_Iterable[str]] = ..., max_length: _Optional[int] = ..., is_code: bool = ..., is_action: bool = ..., is_path: bool = ...) -> None: ...
    class RecordingStatus(_message.Message):
        __slots__ = ["active", "bytes", "frames", "lost_frames", "path", "problem"]
        ACTIVE_FIELD_NUMBER: _ClassVar[int]
        BYTES_FIELD_NUMBER: _ClassVar[int]
        FRAMES_FIELD_NUMBER: _ClassVar[int]
        LOST_FRAMES_FIELD_NUMBER: _ClassVar[int]
        PATH_FIELD_NUMBER: _ClassVar[int]
        PROBLEM_FIELD_NUMBER: _ClassVar[int]
        active: bool
        bytes: int
        frames: int
        lost_frames: int
        path: str
        problem: str
        def __init__(self, active: bool = ..., path: _Optional[str] = ..., problem: _Optional[str] = ..., frames: _Optional[int] = ..., lost_frames: _Optional[int] = ..., bytes: _Optional[int] = ...) -> None: ...
    class SinkInfo(_message.Message):
        __slots__ = ["bytes", "frames", "lost_frames", "name", "path", "problem"]
        BYTES_FIELD_NUMBER: _ClassVar[int]
        FRAMES_FIELD_NUMBER: _ClassVar[int]
        LOST_FRAMES_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        PATH_FIELD_NUMBER: _ClassVar[int]
        PROBLEM_FIELD_NUMBER: _ClassVar[int]
        bytes: int
        frames: int
        lost_frames: int
        name: str
        path: str
        problem: str
        def __init__(self, name: _Optional[str] = ..., path: _Optional[str] = ..., problem: _Optional[str] = ..., frames: _Optional[int] = ..., lost_frames: _Optional[int] = ..., bytes: _Optional[int] = ...) -> None: ...
    class Stage(_message.Message):
        __slots__ = ["declared_params", "input", "name", "params", "type"]
        class ParamsEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: Value
            def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
        DECLARED_PARAMS_FIELD_NUMBER: _ClassVar[int]
        INPUT_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        PARAMS_FIELD_NUMBER: _ClassVar[int]
        TYPE_FIELD_NUMBER: _ClassVar[int]
        declared_params: _containers.RepeatedCompositeFieldContainer[Param]
        input: str
        name: str
        params: _containers.MessageMap[str, Value]
        type: str
        def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ..., input: _Optional[str] = ..., params: _Optional[_Mapping[str, Value]] = ..., declared_params: _Optional[_Iterable[_Union[Param, _Mapping]]] = ...) -> None: ...
    class StageType(_message.Message):
        __slots__ = ["help", "name", "params"]
        HELP_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        PARAMS_FIELD_NUMBER: _ClassVar[int]
        help: str
        name: str
        params: _containers.RepeatedCompositeFieldContainer[Param]
        def __init__(self, name: _Optional[str] = ..., help: _Optional[str] = ..., params: _Optional[_Iterable[_Union[Param, _Mapping]]] = ...) -> None: ...
    class StepTime(_message.Message):
        __slots__ = ["name", "time_ms"]
        NAME_FIELD_NUMBER: _ClassVar[int]
        TIME_MS_FIELD_NUMBER: _ClassVar[int]
        name: str
        time_ms: float
        def __init__(self, name: _Optional[str] = ..., time_ms: _Optional[float] = ...) -> None: ...
    class StreamInfo(_message.Message):
        __slots__ = ["declarations", "device", "device_name", "name", "outputs", "reason", "recording", "restarts", "revision", "sinks", "source", "source_params", "stages", "state", "stats"]
        class SourceParamsEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: Value
            def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
        DECLARATIONS_FIELD_NUMBER: _ClassVar[int]
        DEVICE_FIELD_NUMBER: _ClassVar[int]
        DEVICE_NAME_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        OUTPUTS_FIELD_NUMBER: _ClassVar[int]
        REASON_FIELD_NUMBER: _ClassVar[int]
        RECORDING_FIELD_NUMBER: _ClassVar[int]
        RESTARTS_FIELD_NUMBER: _ClassVar[int]
        REVISION_FIELD_NUMBER: _ClassVar[int]
        SINKS_FIELD_NUMBER: _ClassVar[int]
        SOURCE_FIELD_NUMBER: _ClassVar[int]
        SOURCE_PARAMS_FIELD_NUMBER: _ClassVar[int]
        STAGES_FIELD_NUMBER: _ClassVar[int]
        STATE_FIELD_NUMBER: _ClassVar[int]
        STATS_FIELD_NUMBER: _ClassVar[int]
        declarations: _table_pb2.Declarations
        device: str
        device_name: str
        name: str
        outputs: _containers.RepeatedCompositeFieldContainer[Output]
        reason: str
        recording: RecordingStatus
        restarts: int
        revision: int
        sinks: _containers.RepeatedCompositeFieldContainer[SinkInfo]
        source: str
        source_params: _containers.MessageMap[str, Value]
        stages: _containers.RepeatedCompositeFieldContainer[Stage]
        state: StreamState
        stats: StreamStats
        def __init__(self, name: _Optional[str] = ..., source: _Optional[str] = ..., device: _Optional[str] = ..., device_name: _Optional[str] = ..., state: _Optional[_Union[StreamState, str]] = ..., reason: _Optional[str] = ..., revision: _Optional[int] = ..., stages: _Optional[_Iterable[_Union[Stage, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[Output, _Mapping]]] = ..., stats: _Optional[_Union[StreamStats, _Mapping]] = ..., recording: _Optional[_Union[RecordingStatus, _Mapping]] = ..., restarts: _Optional[int] = ..., declarations: _Optional[_Union[_table_pb2.Declarations, _Mapping]] = ..., sinks: _Optional[_Iterable[_Union[SinkInfo, _Mapping]]] = ..., source_params: _Optional[_Mapping[str, Value]] = ...) -> None: ...
    class StreamStats(_message.Message):
        __slots__ = ["dropped", "failed", "frames", "frames_per_second", "latency_ms", "steps"]
        DROPPED_FIELD_NUMBER: _ClassVar[int]
        FAILED_FIELD_NUMBER: _ClassVar[int]
        FRAMES_FIELD_NUMBER: _ClassVar[int]
        FRAMES_PER_SECOND_FIELD_NUMBER: _ClassVar[int]
        LATENCY_MS_FIELD_NUMBER: _ClassVar[int]
        STEPS_FIELD_NUMBER: _ClassVar[int]
        dropped: int
        failed: int
        frames: int
        frames_per_second: float
        latency_ms: float
        steps: _containers.RepeatedCompositeFieldContainer[StepTime]
        def __init__(self, frames: _Optional[int] = ..., dropped: _Optional[int] = ..., failed: _Optional[int] = ..., frames_per_second: _Optional[float] = ..., latency_ms: _Optional[float] = ..., steps: _Optional[_Iterable[_Union[StepTime, _Mapping]]] = ...) -> None: ...
    class Value(_message.Message):
        __slots__ = ["flag", "integer", "list", "number", "text"]
        FLAG_FIELD_NUMBER: _ClassVar[int]
        INTEGER_FIELD_NUMBER: _ClassVar[int]
        LIST_FIELD_NUMBER: _ClassVar[int]
        NUMBER_FIELD_NUMBER: _ClassVar[int]
        TEXT_FIELD_NUMBER: _ClassVar[int]
        flag: bool
        integer: int
        list: NumberList
        number: float
        text: str
        def __init__(self, flag: bool = ..., integer: _Optional[int] = ..., number: _Optional[float] = ..., text: _Optional[str] = ..., list: _Optional[_Union[NumberList, _Mapping]] = ...) -> None: ...
    class StreamState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class ParamType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
else:
    """Generated protocol buffer code."""
    from google.protobuf.internal import builder as _builder
    from google.protobuf import descriptor as _descriptor
    from google.protobuf import descriptor_pool as _descriptor_pool
    from google.protobuf import symbol_database as _symbol_database
    _sym_db = _symbol_database.Default()
    from fovea.v1 import image_pb2 as fovea_dot_v1_dot_image__pb2
    from fovea.v1 import table_pb2 as fovea_dot_v1_dot_table__pb2
    DESCRIPTOR = _descriptor_pool.Default().AddSerializedFile(b'\n\x16\x66ovea/v1/catalog.proto\x12\x08\x66ovea.v1\x1a\x14\x66ovea/v1/image.proto\x1a\x14\x66ovea/v1/table.proto\"p\n\x07\x43\x61talog\x12%\n\x07streams\x18\x01 \x03(\x0b\x32\x14.fovea.v1.StreamInfo\x12(\n\x0bstage_types\x18\x02 \x03(\x0b\x32\x13.fovea.v1.StageType\x12\x14\n\x0c\x61\x63\x63\x65pts_code\x18\x03 \x01(\x08\"\x97\x04\n\nStreamInfo\x12\x0c\n\x04name\x18\x01 \x01(\t\x12\x0e\n\x06source\x18\x02 \x01(\t\x12\x0e\n\x06\x64\x65vice\x18\x03 \x01(\t\x12\x13\n\x0b\x64\x65vice_name\x18\x04 \x01(\t\x12$\n\x05state\x18\x05 \x01(\x0e\x32\x15.fovea.v1.StreamState\x12\x0e\n\x06reason\x18\x06 \x01(\t\x12\x10\n\x08revision\x18\x07 \x01(\x04\x12\x1f\n\x06stages\x18\x08 \x03(\x0b\x32\x0f.fovea.v1.Stage\x12!\n\x07outputs\x18\t \x03(\x0b\x32\x10.fovea.v1.Output\x12$\n\x05stats\x18\n \x01(\x0b\x32\x15.fovea.v1.StreamStats\x12,\n\trecording\x18\x0b \x01(\x0b\x32\x19.fovea.v1.RecordingStatus\x12\x10\n\x08restarts\x18\x0c \x01(\r\x12,\n\x0c\x64\x65\x63larations\x18\r \x01(\x0b\x32\x16.fovea.v1.Declarations\x12!\n\x05sinks\x18\x0e \x03(\x0b\x32\x12.fovea.v1.SinkInfo\x12=\n\rsource_params\x18\x0f \x03(\x0b\x32&.fovea.v1.StreamInfo.SourceParamsEntry\x1a\x44\n\x11SourceParamsEntry\x12\x0b\n\x03key\x18\x01 \x01(\t\x12\x1e\n\x05value\x18\x02 \x01(\x0b\x32\x0f.fovea.v1.Value:\x02\x38\x01\"k\n\x08SinkInfo\x12\x0c\n\x04name\x18\x01 \x01(\t\x12\x0c\n\x04path\x18\x02 \x01(\t\x12\x0f\n\x07problem\x18\x03 \x01(\t\x12\x0e\n\x06\x66rames\x18\x04 \x01(\x04\x12\x13\n\x0blost_frames\x18\x05 \x01(\x04\x12\r\n\x05\x62ytes\x18\x06 \x01(\x04\"t\n\x0fRecordingStatus\x12\x0e\n\x06\x61\x63tive\x18\x01 \x01(\x08\x12\x0c\n\x04path\x18\x02 \x01(\t\x12\x0f\n\x07problem\x18\x03 \x01(\t\x12\x0e\n\x06\x66rames\x18\x04 \x01(\x04\x12\x13\n\x0blost_frames\x18\x05 \x01(\x04\x12\r\n\x05\x62ytes\x18\x06 \x01(\x04\"\x90\x01\n\x0bStreamStats\x12\x0e\n\x06\x66rames\x18\x01 \x01(\x04\x12\x0f\n\x07\x64ropped\x18\x02 \x01(\x04\x12\x0e\n\x06\x66\x61iled\x18\x03 \x01(\x04\x12\x19\n\x11\x66rames_per_second\x18\x04 \x01(\x01\x12\x12\n\nlatency_ms\x18\x05 \x01(\x01\x12!\n\x05steps\x18\x06 \x03(\x0b\x32\x12.fovea.v1.StepTime\")\n\x08StepTime\x12\x0c\n\x04name\x18\x01 \x01(\t\x12\x0f\n\x07time_ms\x18\x02 \x01(\x01\"\xc9\x01\n\x05Stage\x12\x0c\n\x04name\x18\x01 \x01(\t\x12\x0c\n\x04type\x18\x02 \x01(\t\x12\r\n\x05input\x18\x03 \x01(\t\x12+\n\x06params\x18\x04 \x03(\x0b\x32\x1b.fovea.v1.Stage.ParamsEntry\x12(\n\x0f\x64\x65\x63lared_params\x18\x05 \x03(\x0b\x32\x0f.fovea.v1.Param\x1a>\n\x0bParamsEntry\x12\x0b\n\x03key\x18\x01 \x01(\t\x12\x1e\n\x05value\x18\x02 \x01(\x0b\x32\x0f.fovea.v1.Value:\x02\x38\x01\"\xaf\x01\n\x06Output\x12\x0c\n\x04name\x18\x01 \x01(\t\x12%\n\x06\x66ormat\x18\x02 \x01(\x0e\x32\x15.fovea.v1.PixelFormat\x12\r\n\x05width\x18\x03 \x01(\r\x12\x0e\n\x06height\x18\x04 \x01(\r\x12\r\n\x05space\x18\x05 \x01(\t\x12\x11\n\ttransform\x18\x06 \x03(\x01\x12\x11\n\thas_marks\x18\x07 \x01(\x08\x12\x1c\n\x04lens\x18\x08 \x01(\x0b\x32\x0e.fovea.v1.Lens\"z\n\x05Value\x12\x0e\n\x04\x66lag\x18\x01 \x01(\x08H\x00\x12\x11\n\x07integer\x18\x02 \x01(\x03H\x00\x12\x10\n\x06number\x18\x03 \x01(\x01H\x00\x12\x0e\n\x04text\x18\x04 \x01(\tH\x00\x12$\n\x04list\x18\x05 \x01(\x0b\x32\x14.fovea.v1.NumberListH\x00\x42\x06\n\x04kind\"\x1c\n\nNumberList\x12\x0e\n\x06values\x18\x01 \x03(\x01\"H\n\tStageType\x12\x0c\n\x04name\x18\x01 \x01(\t\x12\x0c\n\x04help\x18\x02 \x01(\t\x12\x1f\n\x06params\x18\x03 \x03(\x0b\x32\x0f.fovea.v1.Param\"\xe2\x01\n\x05Param\x12\x0c\n\x04name\x18\x01 \x01(\t\x12!\n\x04type\x18\x02 \x01(\x0e\x32\x13.fovea.v1.ParamType\x12&\n\rdefault_value\x18\x03 \x01(\x0b\x32\x0f.fovea.v1.Value\x12\x0c\n\x04help\x18\x04 \x01(\t\x12\x0b\n\x03min\x18\x05 \x01(\x01\x12\x0b\n\x03max\x18\x06 \x01(\x01\x12\x0f\n\x07\x63hoices\x18\x07 \x03(\t\x12\x12\n\nmax_length\x18\x08 \x01(\r\x12\x0f\n\x07is_code\x18\t \x01(\x08\x12\x11\n\tis_action\x18\n \x01(\x08\x12\x0f\n\x07is_path\x18\x0b \x01(\x08*\xa7\x01\n\x0bStreamState\x12\x19\n\x15STREAM_STATE_STARTING\x10\x00\x12\x18\n\x14STREAM_STATE_RUNNING\x10\x01\x12\x16\n\x12STREAM_STATE_ENDED\x10\x02\x12\x17\n\x13STREAM_STATE_FAILED\x10\x03\x12\x18\n\x14STREAM_STATE_WAITING\x10\x04\x12\x18\n\x14STREAM_STATE_REMOVED\x10\x05*\xac\x01\n\tParamType\x12\x13\n\x0fPARAM_TYPE_FLAG\x10\x00\x12\x16\n\x12PARAM_TYPE_INTEGER\x10\x01\x12\x15\n\x11PARAM_TYPE_NUMBER\x10\x02\x12\x15\n\x11PARAM_TYPE_CHOICE\x10\x03\x12\x13\n\x0fPARAM_TYPE_TEXT\x10\x04\x12\x17\n\x13PARAM_TYPE_INTEGERS\x10\x05\x12\x16\n\x12PARAM_TYPE_NUMBERS\x10\x06\x62\x06proto3')
    _builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
    _builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, 'fovea.v1.catalog_pb2', globals())
    if _descriptor._USE_C_DESCRIPTORS == False:
      DESCRIPTOR._options = None
      _STREAMINFO_SOURCEPARAMSENTRY._options = None
      _STREAMINFO_SOURCEPARAMSENTRY._serialized_options = b'8\001'
      _STAGE_PARAMSENTRY._options = None
      _STAGE_PARAMSENTRY._serialized_options = b'8\001'
      _STREAMSTATE._serialized_start=1989
      _STREAMSTATE._serialized_end=2156
      _PARAMTYPE._serialized_start=2159
      _PARAMTYPE._serialized_end=2331
      _CATALOG._serialized_start=80
      _CATALOG._serialized_end=192
      _STREAMINFO._serialized_start=195
      _STREAMINFO._serialized_end=730
      _STREAMINFO_SOURCEPARAMSENTRY._serialized_start=662
      _STREAMINFO_SOURCEPARAMSENTRY._serialized_end=730
      _SINKINFO._serialized_start=732
      _SINKINFO._serialized_end=839
      _RECORDINGSTATUS._serialized_start=841
      _RECORDINGSTATUS._serialized_end=957
      _STREAMSTATS._serialized_start=960
      _STREAMSTATS._serialized_end=1104
      _STEPTIME._serialized_start=1106
      _STEPTIME._serialized_end=1147
      _STAGE._serialized_start=1150
      _STAGE._serialized_end=1351
      _STAGE_PARAMSENTRY._serialized_start=1289
      _STAGE_PARAMSENTRY._serialized_end=1351
      _OUTPUT._serialized_start=1354
      _OUTPUT._serialized_end=1529
      _VALUE._serialized_start=1531
      _VALUE._serialized_end=1653
      _NUMBERLIST._serialized_start=1655
      _NUMBERLIST._serialized_end=1683
      _STAGETYPE._serialized_start=1685
      _STAGETYPE._serialized_end=1757
      _PARAM._serialized_start=1760
      _PARAM._serialized_end=1986
