# Generated from proto/fovea/v1/table.proto by clients/python/update_messages.py. Do not edit.
# flake8: noqa
# mypy: ignore-errors
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from google.protobuf.internal import containers as _containers
    from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
    from google.protobuf import descriptor as _descriptor
    from google.protobuf import message as _message
    from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union
    COLUMN_ROLE_CLIPPED_HIGH: ColumnRole
    COLUMN_ROLE_CLIPPED_LOW: ColumnRole
    COLUMN_ROLE_CONFIDENCE: ColumnRole
    COLUMN_ROLE_CONSERVED: ColumnRole
    COLUMN_ROLE_EDGE: ColumnRole
    COLUMN_ROLE_FOCUS: ColumnRole
    COLUMN_ROLE_HISTOGRAM: ColumnRole
    COLUMN_ROLE_HISTOGRAM_EXCLUDED: ColumnRole
    COLUMN_ROLE_HISTOGRAM_HIGH: ColumnRole
    COLUMN_ROLE_HISTOGRAM_LOW: ColumnRole
    COLUMN_ROLE_ID: ColumnRole
    COLUMN_ROLE_LABEL: ColumnRole
    COLUMN_ROLE_NONE: ColumnRole
    COLUMN_ROLE_STATE: ColumnRole
    COLUMN_ROLE_STRENGTH: ColumnRole
    COLUMN_TYPE_FLAG: ColumnType
    COLUMN_TYPE_INTEGER: ColumnType
    COLUMN_TYPE_LIST: ColumnType
    COLUMN_TYPE_NUMBER: ColumnType
    COLUMN_TYPE_TEXT: ColumnType
    CSV_CELL_COUNT: CsvCell
    CSV_CELL_FRAME: CsvCell
    CSV_CELL_ITEM: CsvCell
    CSV_CELL_TRUNCATED: CsvCell
    CSV_CELL_VALUE: CsvCell
    DESCRIPTOR: _descriptor.FileDescriptor
    SHAPE_BOXES: Shape
    SHAPE_CIRCLES: Shape
    SHAPE_ELLIPSES: Shape
    SHAPE_POINTS: Shape
    SHAPE_POLYGONS: Shape
    SHAPE_VALUES: Shape
    class Column(_message.Message):
        __slots__ = ["name", "numbers", "role", "texts", "type"]
        NAME_FIELD_NUMBER: _ClassVar[int]
        NUMBERS_FIELD_NUMBER: _ClassVar[int]
        ROLE_FIELD_NUMBER: _ClassVar[int]
        TEXTS_FIELD_NUMBER: _ClassVar[int]
        TYPE_FIELD_NUMBER: _ClassVar[int]
        name: str
        numbers: _containers.RepeatedScalarFieldContainer[float]
        role: ColumnRole
        texts: _containers.RepeatedScalarFieldContainer[str]
        type: ColumnType
        def __init__(self, name: _Optional[str] = ..., type: _Optional[_Union[ColumnType, str]] = ..., role: _Optional[_Union[ColumnRole, str]] = ..., numbers: _Optional[_Iterable[float]] = ..., texts: _Optional[_Iterable[str]] = ...) -> None: ...
    class ColumnInfo(_message.Message):
        __slots__ = ["absolute_tolerance", "name", "plot", "relative_tolerance", "role", "type", "unit"]
        ABSOLUTE_TOLERANCE_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        PLOT_FIELD_NUMBER: _ClassVar[int]
        RELATIVE_TOLERANCE_FIELD_NUMBER: _ClassVar[int]
        ROLE_FIELD_NUMBER: _ClassVar[int]
        TYPE_FIELD_NUMBER: _ClassVar[int]
        UNIT_FIELD_NUMBER: _ClassVar[int]
        absolute_tolerance: float
        name: str
        plot: str
        relative_tolerance: float
        role: ColumnRole
        type: ColumnType
        unit: str
        def __init__(self, name: _Optional[str] = ..., type: _Optional[_Union[ColumnType, str]] = ..., unit: _Optional[str] = ..., absolute_tolerance: _Optional[float] = ..., relative_tolerance: _Optional[float] = ..., role: _Optional[_Union[ColumnRole, str]] = ..., plot: _Optional[str] = ...) -> None: ...
    class CsvColumn(_message.Message):
        __slots__ = ["cell", "column", "name", "row", "table"]
        CELL_FIELD_NUMBER: _ClassVar[int]
        COLUMN_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        ROW_FIELD_NUMBER: _ClassVar[int]
        TABLE_FIELD_NUMBER: _ClassVar[int]
        cell: CsvCell
        column: int
        name: str
        row: int
        table: int
        def __init__(self, name: _Optional[str] = ..., cell: _Optional[_Union[CsvCell, str]] = ..., table: _Optional[int] = ..., column: _Optional[int] = ..., row: _Optional[int] = ...) -> None: ...
    class CsvLayout(_message.Message):
        __slots__ = ["columns", "stage"]
        COLUMNS_FIELD_NUMBER: _ClassVar[int]
        STAGE_FIELD_NUMBER: _ClassVar[int]
        columns: _containers.RepeatedCompositeFieldContainer[CsvColumn]
        stage: str
        def __init__(self, stage: _Optional[str] = ..., columns: _Optional[_Iterable[_Union[CsvColumn, _Mapping]]] = ...) -> None: ...
    class Declarations(_message.Message):
        __slots__ = ["csv", "tables"]
        CSV_FIELD_NUMBER: _ClassVar[int]
        TABLES_FIELD_NUMBER: _ClassVar[int]
        csv: _containers.RepeatedCompositeFieldContainer[CsvLayout]
        tables: _containers.RepeatedCompositeFieldContainer[TableInfo]
        def __init__(self, tables: _Optional[_Iterable[_Union[TableInfo, _Mapping]]] = ..., csv: _Optional[_Iterable[_Union[CsvLayout, _Mapping]]] = ...) -> None: ...
    class Table(_message.Message):
        __slots__ = ["color", "columns", "field", "many", "name", "rows", "shape", "space", "stage", "truncated"]
        COLOR_FIELD_NUMBER: _ClassVar[int]
        COLUMNS_FIELD_NUMBER: _ClassVar[int]
        FIELD_FIELD_NUMBER: _ClassVar[int]
        MANY_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        ROWS_FIELD_NUMBER: _ClassVar[int]
        SHAPE_FIELD_NUMBER: _ClassVar[int]
        SPACE_FIELD_NUMBER: _ClassVar[int]
        STAGE_FIELD_NUMBER: _ClassVar[int]
        TRUNCATED_FIELD_NUMBER: _ClassVar[int]
        color: int
        columns: _containers.RepeatedCompositeFieldContainer[Column]
        field: str
        many: bool
        name: str
        rows: int
        shape: Shape
        space: str
        stage: str
        truncated: bool
        def __init__(self, stage: _Optional[str] = ..., name: _Optional[str] = ..., shape: _Optional[_Union[Shape, str]] = ..., many: bool = ..., color: _Optional[int] = ..., space: _Optional[str] = ..., field: _Optional[str] = ..., columns: _Optional[_Iterable[_Union[Column, _Mapping]]] = ..., rows: _Optional[int] = ..., truncated: bool = ...) -> None: ...
    class TableInfo(_message.Message):
        __slots__ = ["color", "columns", "field", "many", "name", "shape", "space", "stage"]
        COLOR_FIELD_NUMBER: _ClassVar[int]
        COLUMNS_FIELD_NUMBER: _ClassVar[int]
        FIELD_FIELD_NUMBER: _ClassVar[int]
        MANY_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        SHAPE_FIELD_NUMBER: _ClassVar[int]
        SPACE_FIELD_NUMBER: _ClassVar[int]
        STAGE_FIELD_NUMBER: _ClassVar[int]
        color: int
        columns: _containers.RepeatedCompositeFieldContainer[ColumnInfo]
        field: str
        many: bool
        name: str
        shape: Shape
        space: str
        stage: str
        def __init__(self, stage: _Optional[str] = ..., name: _Optional[str] = ..., shape: _Optional[_Union[Shape, str]] = ..., many: bool = ..., color: _Optional[int] = ..., space: _Optional[str] = ..., field: _Optional[str] = ..., columns: _Optional[_Iterable[_Union[ColumnInfo, _Mapping]]] = ...) -> None: ...
    class Shape(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class ColumnType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class ColumnRole(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class CsvCell(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
else:
    """Generated protocol buffer code."""
    from google.protobuf.internal import builder as _builder
    from google.protobuf import descriptor as _descriptor
    from google.protobuf import descriptor_pool as _descriptor_pool
    from google.protobuf import symbol_database as _symbol_database
    _sym_db = _symbol_database.Default()
    DESCRIPTOR = _descriptor_pool.Default().AddSerializedFile(b'\n\x14\x66ovea/v1/table.proto\x12\x08\x66ovea.v1\"U\n\x0c\x44\x65\x63larations\x12#\n\x06tables\x18\x01 \x03(\x0b\x32\x13.fovea.v1.TableInfo\x12 \n\x03\x63sv\x18\x02 \x03(\x0b\x32\x13.fovea.v1.CsvLayout\"\xaa\x01\n\tTableInfo\x12\r\n\x05stage\x18\x01 \x01(\t\x12\x0c\n\x04name\x18\x02 \x01(\t\x12\x1e\n\x05shape\x18\x03 \x01(\x0e\x32\x0f.fovea.v1.Shape\x12\x0c\n\x04many\x18\x04 \x01(\x08\x12\r\n\x05\x63olor\x18\x05 \x01(\r\x12\r\n\x05space\x18\x06 \x01(\t\x12\r\n\x05\x66ield\x18\x07 \x01(\t\x12%\n\x07\x63olumns\x18\x08 \x03(\x0b\x32\x14.fovea.v1.ColumnInfo\"\xb6\x01\n\nColumnInfo\x12\x0c\n\x04name\x18\x01 \x01(\t\x12\"\n\x04type\x18\x02 \x01(\x0e\x32\x14.fovea.v1.ColumnType\x12\x0c\n\x04unit\x18\x03 \x01(\t\x12\x1a\n\x12\x61\x62solute_tolerance\x18\x04 \x01(\x01\x12\x1a\n\x12relative_tolerance\x18\x05 \x01(\x01\x12\"\n\x04role\x18\x06 \x01(\x0e\x32\x14.fovea.v1.ColumnRole\x12\x0c\n\x04plot\x18\x07 \x01(\t\"@\n\tCsvLayout\x12\r\n\x05stage\x18\x01 \x01(\t\x12$\n\x07\x63olumns\x18\x02 \x03(\x0b\x32\x13.fovea.v1.CsvColumn\"f\n\tCsvColumn\x12\x0c\n\x04name\x18\x01 \x01(\t\x12\x1f\n\x04\x63\x65ll\x18\x02 \x01(\x0e\x32\x11.fovea.v1.CsvCell\x12\r\n\x05table\x18\x03 \x01(\r\x12\x0e\n\x06\x63olumn\x18\x04 \x01(\r\x12\x0b\n\x03row\x18\x05 \x01(\r\"\xc3\x01\n\x05Table\x12\r\n\x05stage\x18\x01 \x01(\t\x12\x0c\n\x04name\x18\x02 \x01(\t\x12\x1e\n\x05shape\x18\x03 \x01(\x0e\x32\x0f.fovea.v1.Shape\x12\x0c\n\x04many\x18\x04 \x01(\x08\x12\r\n\x05\x63olor\x18\x05 \x01(\r\x12\r\n\x05space\x18\x06 \x01(\t\x12\r\n\x05\x66ield\x18\x07 \x01(\t\x12!\n\x07\x63olumns\x18\x08 \x03(\x0b\x32\x10.fovea.v1.Column\x12\x0c\n\x04rows\x18\t \x01(\r\x12\x11\n\ttruncated\x18\n \x01(\x08\"~\n\x06\x43olumn\x12\x0c\n\x04name\x18\x01 \x01(\t\x12\"\n\x04type\x18\x02 \x01(\x0e\x32\x14.fovea.v1.ColumnType\x12\"\n\x04role\x18\x03 \x01(\x0e\x32\x14.fovea.v1.ColumnRole\x12\x0f\n\x07numbers\x18\x04 \x03(\x01\x12\r\n\x05texts\x18\x05 \x03(\t*w\n\x05Shape\x12\x10\n\x0cSHAPE_VALUES\x10\x00\x12\x10\n\x0cSHAPE_POINTS\x10\x01\x12\x11\n\rSHAPE_CIRCLES\x10\x02\x12\x12\n\x0eSHAPE_ELLIPSES\x10\x03\x12\x0f\n\x0bSHAPE_BOXES\x10\x04\x12\x12\n\x0eSHAPE_POLYGONS\x10\x05*\x7f\n\nColumnType\x12\x16\n\x12\x43OLUMN_TYPE_NUMBER\x10\x00\x12\x17\n\x13\x43OLUMN_TYPE_INTEGER\x10\x01\x12\x14\n\x10\x43OLUMN_TYPE_FLAG\x10\x02\x12\x14\n\x10\x43OLUMN_TYPE_TEXT\x10\x03\x12\x14\n\x10\x43OLUMN_TYPE_LIST\x10\x04*\x9b\x03\n\nColumnRole\x12\x14\n\x10\x43OLUMN_ROLE_NONE\x10\x00\x12\x12\n\x0e\x43OLUMN_ROLE_ID\x10\x01\x12\x15\n\x11\x43OLUMN_ROLE_LABEL\x10\x02\x12\x1a\n\x16\x43OLUMN_ROLE_CONFIDENCE\x10\x03\x12\x18\n\x14\x43OLUMN_ROLE_STRENGTH\x10\x04\x12\x19\n\x15\x43OLUMN_ROLE_HISTOGRAM\x10\x05\x12\x1d\n\x19\x43OLUMN_ROLE_HISTOGRAM_LOW\x10\x06\x12\x1e\n\x1a\x43OLUMN_ROLE_HISTOGRAM_HIGH\x10\x07\x12\x15\n\x11\x43OLUMN_ROLE_FOCUS\x10\x08\x12\x19\n\x15\x43OLUMN_ROLE_CONSERVED\x10\t\x12\x1b\n\x17\x43OLUMN_ROLE_CLIPPED_LOW\x10\n\x12\x1c\n\x18\x43OLUMN_ROLE_CLIPPED_HIGH\x10\x0b\x12\"\n\x1e\x43OLUMN_ROLE_HISTOGRAM_EXCLUDED\x10\x0c\x12\x15\n\x11\x43OLUMN_ROLE_STATE\x10\r\x12\x14\n\x10\x43OLUMN_ROLE_EDGE\x10\x0e*p\n\x07\x43svCell\x12\x12\n\x0e\x43SV_CELL_FRAME\x10\x00\x12\x12\n\x0e\x43SV_CELL_VALUE\x10\x01\x12\x11\n\rCSV_CELL_ITEM\x10\x02\x12\x12\n\x0e\x43SV_CELL_COUNT\x10\x03\x12\x16\n\x12\x43SV_CELL_TRUNCATED\x10\x04\x62\x06proto3')
    _builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
    _builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, 'fovea.v1.table_pb2', globals())
    if _descriptor._USE_C_DESCRIPTORS == False:
      DESCRIPTOR._options = None
      _SHAPE._serialized_start=975
      _SHAPE._serialized_end=1094
      _COLUMNTYPE._serialized_start=1096
      _COLUMNTYPE._serialized_end=1223
      _COLUMNROLE._serialized_start=1226
      _COLUMNROLE._serialized_end=1637
      _CSVCELL._serialized_start=1639
      _CSVCELL._serialized_end=1751
      _DECLARATIONS._serialized_start=34
      _DECLARATIONS._serialized_end=119
      _TABLEINFO._serialized_start=122
      _TABLEINFO._serialized_end=292
      _COLUMNINFO._serialized_start=295
      _COLUMNINFO._serialized_end=477
      _CSVLAYOUT._serialized_start=479
      _CSVLAYOUT._serialized_end=543
      _CSVCOLUMN._serialized_start=545
      _CSVCOLUMN._serialized_end=647
      _TABLE._serialized_start=650
      _TABLE._serialized_end=845
      _COLUMN._serialized_start=847
      _COLUMN._serialized_end=973
