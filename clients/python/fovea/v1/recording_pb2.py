# Generated from proto/fovea/v1/recording.proto by clients/python/update_messages.py. Do not edit.
# flake8: noqa
# mypy: ignore-errors
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fovea.v1 import catalog_pb2 as _catalog_pb2
    from fovea.v1 import table_pb2 as _table_pb2
    from google.protobuf.internal import containers as _containers
    from google.protobuf import descriptor as _descriptor
    from google.protobuf import message as _message
    from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union
    DESCRIPTOR: _descriptor.FileDescriptor
    class Digest(_message.Message):
        __slots__ = ["stage", "xxh3"]
        STAGE_FIELD_NUMBER: _ClassVar[int]
        XXH3_FIELD_NUMBER: _ClassVar[int]
        stage: str
        xxh3: int
        def __init__(self, stage: _Optional[str] = ..., xxh3: _Optional[int] = ...) -> None: ...
    class Digests(_message.Message):
        __slots__ = ["frame_id", "images"]
        FRAME_ID_FIELD_NUMBER: _ClassVar[int]
        IMAGES_FIELD_NUMBER: _ClassVar[int]
        frame_id: int
        images: _containers.RepeatedCompositeFieldContainer[Digest]
        def __init__(self, frame_id: _Optional[int] = ..., images: _Optional[_Iterable[_Union[Digest, _Mapping]]] = ...) -> None: ...
    class Setup(_message.Message):
        __slots__ = ["declarations", "device", "device_name", "format_version", "fovea_version", "frame_id", "frames_per_second", "gpu_rounding_version", "memories", "method_versions", "revision", "settings", "source", "stages", "states", "stream"]
        class MemoriesEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: bytes
            def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
        class MethodVersionsEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: int
            def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
        class SettingsEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: _catalog_pb2.Value
            def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_catalog_pb2.Value, _Mapping]] = ...) -> None: ...
        class StatesEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: _catalog_pb2.NumberList
            def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_catalog_pb2.NumberList, _Mapping]] = ...) -> None: ...
        DECLARATIONS_FIELD_NUMBER: _ClassVar[int]
        DEVICE_FIELD_NUMBER: _ClassVar[int]
        DEVICE_NAME_FIELD_NUMBER: _ClassVar[int]
        FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
        FOVEA_VERSION_FIELD_NUMBER: _ClassVar[int]
        FRAMES_PER_SECOND_FIELD_NUMBER: _ClassVar[int]
        FRAME_ID_FIELD_NUMBER: _ClassVar[int]
        GPU_ROUNDING_VERSION_FIELD_NUMBER: _ClassVar[int]
        MEMORIES_FIELD_NUMBER: _ClassVar[int]
        METHOD_VERSIONS_FIELD_NUMBER: _ClassVar[int]
        REVISION_FIELD_NUMBER: _ClassVar[int]
        SETTINGS_FIELD_NUMBER: _ClassVar[int]
        SOURCE_FIELD_NUMBER: _ClassVar[int]
        STAGES_FIELD_NUMBER: _ClassVar[int]
        STATES_FIELD_NUMBER: _ClassVar[int]
        STREAM_FIELD_NUMBER: _ClassVar[int]
        declarations: _table_pb2.Declarations
        device: str
        device_name: str
        format_version: int
        fovea_version: str
        frame_id: int
        frames_per_second: float
        gpu_rounding_version: int
        memories: _containers.ScalarMap[str, bytes]
        method_versions: _containers.ScalarMap[str, int]
        revision: int
        settings: _containers.MessageMap[str, _catalog_pb2.Value]
        source: str
        stages: _containers.RepeatedCompositeFieldContainer[_catalog_pb2.Stage]
        states: _containers.MessageMap[str, _catalog_pb2.NumberList]
        stream: str
        def __init__(self, format_version: _Optional[int] = ..., fovea_version: _Optional[str] = ..., stream: _Optional[str] = ..., source: _Optional[str] = ..., settings: _Optional[_Mapping[str, _catalog_pb2.Value]] = ..., device: _Optional[str] = ..., device_name: _Optional[str] = ..., frames_per_second: _Optional[float] = ..., frame_id: _Optional[int] = ..., revision: _Optional[int] = ..., stages: _Optional[_Iterable[_Union[_catalog_pb2.Stage, _Mapping]]] = ..., states: _Optional[_Mapping[str, _catalog_pb2.NumberList]] = ..., declarations: _Optional[_Union[_table_pb2.Declarations, _Mapping]] = ..., memories: _Optional[_Mapping[str, bytes]] = ..., gpu_rounding_version: _Optional[int] = ..., method_versions: _Optional[_Mapping[str, int]] = ...) -> None: ...
else:
    """Generated protocol buffer code."""
    from google.protobuf.internal import builder as _builder
    from google.protobuf import descriptor as _descriptor
    from google.protobuf import descriptor_pool as _descriptor_pool
    from google.protobuf import symbol_database as _symbol_database
    _sym_db = _symbol_database.Default()
    from fovea.v1 import catalog_pb2 as fovea_dot_v1_dot_catalog__pb2
    from fovea.v1 import table_pb2 as fovea_dot_v1_dot_table__pb2
    DESCRIPTOR = _descriptor_pool.Default().AddSerializedFile(b'\n\x18\x66ovea/v1/recording.proto\x12\x08\x66ovea.v1\x1a\x16\x66ovea/v1/catalog.proto\x1a\x14\x66ovea/v1/table.proto\"\xe3\x05\n\x05Setup\x12\x16\n\x0e\x66ormat_version\x18\x01 \x01(\r\x12\x15\n\rfovea_version\x18\x02 \x01(\t\x12\x0e\n\x06stream\x18\x03 \x01(\t\x12\x0e\n\x06source\x18\x04 \x01(\t\x12/\n\x08settings\x18\x05 \x03(\x0b\x32\x1d.fovea.v1.Setup.SettingsEntry\x12\x0e\n\x06\x64\x65vice\x18\x06 \x01(\t\x12\x13\n\x0b\x64\x65vice_name\x18\x07 \x01(\t\x12\x19\n\x11\x66rames_per_second\x18\x08 \x01(\x01\x12\x10\n\x08\x66rame_id\x18\t \x01(\x04\x12\x10\n\x08revision\x18\n \x01(\x04\x12\x1f\n\x06stages\x18\x0b \x03(\x0b\x32\x0f.fovea.v1.Stage\x12+\n\x06states\x18\x0c \x03(\x0b\x32\x1b.fovea.v1.Setup.StatesEntry\x12,\n\x0c\x64\x65\x63larations\x18\r \x01(\x0b\x32\x16.fovea.v1.Declarations\x12/\n\x08memories\x18\x0e \x03(\x0b\x32\x1d.fovea.v1.Setup.MemoriesEntry\x12\x1c\n\x14gpu_rounding_version\x18\x0f \x01(\r\x12<\n\x0fmethod_versions\x18\x10 \x03(\x0b\x32#.fovea.v1.Setup.MethodVersionsEntry\x1a@\n\rSettingsEntry\x12\x0b\n\x03key\x18\x01 \x01(\t\x12\x1e\n\x05value\x18\x02 \x01(\x0b\x32\x0f.fovea.v1.Value:\x02\x38\x01\x1a\x43\n\x0bStatesEntry\x12\x0b\n\x03key\x18\x01 \x01(\t\x12#\n\x05value\x18\x02 \x01(\x0b\x32\x14.fovea.v1.NumberList:\x02\x38\x01\x1a/\n\rMemoriesEntry\x12\x0b\n\x03key\x18\x01 \x01(\t\x12\r\n\x05value\x18\x02 \x01(\x0c:\x02\x38\x01\x1a\x35\n\x13MethodVersionsEntry\x12\x0b\n\x03key\x18\x01 \x01(\t\x12\r\n\x05value\x18\x02 \x01(\r:\x02\x38\x01\"=\n\x07\x44igests\x12\x10\n\x08\x66rame_id\x18\x01 \x01(\x04\x12 \n\x06images\x18\x02 \x03(\x0b\x32\x10.fovea.v1.Digest\"%\n\x06\x44igest\x12\r\n\x05stage\x18\x01 \x01(\t\x12\x0c\n\x04xxh3\x18\x02 \x01(\x06\x62\x06proto3')
    _builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
    _builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, 'fovea.v1.recording_pb2', globals())
    if _descriptor._USE_C_DESCRIPTORS == False:
      DESCRIPTOR._options = None
      _SETUP_SETTINGSENTRY._options = None
      _SETUP_SETTINGSENTRY._serialized_options = b'8\001'
      _SETUP_STATESENTRY._options = None
      _SETUP_STATESENTRY._serialized_options = b'8\001'
      _SETUP_MEMORIESENTRY._options = None
      _SETUP_MEMORIESENTRY._serialized_options = b'8\001'
      _SETUP_METHODVERSIONSENTRY._options = None
      _SETUP_METHODVERSIONSENTRY._serialized_options = b'8\001'
      _SETUP._serialized_start=85
      _SETUP._serialized_end=824
      _SETUP_SETTINGSENTRY._serialized_start=587
      _SETUP_SETTINGSENTRY._serialized_end=651
      _SETUP_STATESENTRY._serialized_start=653
      _SETUP_STATESENTRY._serialized_end=720
      _SETUP_MEMORIESENTRY._serialized_start=722
      _SETUP_MEMORIESENTRY._serialized_end=769
      _SETUP_METHODVERSIONSENTRY._serialized_start=771
      _SETUP_METHODVERSIONSENTRY._serialized_end=824
      _DIGESTS._serialized_start=826
      _DIGESTS._serialized_end=887
      _DIGEST._serialized_start=889
      _DIGEST._serialized_end=926
