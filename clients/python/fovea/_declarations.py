"""Finds the declarations that belong to a result.

A Result is a plain message that cannot refer to anything, so the declarations that daemons and
recordings give are kept here, by the tables that they declare.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from fovea._rows import MEASURED_SPOT_COLUMNS, SOURCE
from fovea.v1 import table_pb2 as pb
from fovea.v1.result_pb2 import Result

Signature = tuple[tuple[str, ...], ...]

FRAME_COLUMNS = ("stream", "frame_id", "frame_name", "capture_time_ns", "ready_time_ns",
                 "publish_time_ns", "media_time_ns", "revision")
MARKER_COLUMNS = ("marker", "marker_time_ns")
LAST_COLUMNS = ("run_id", "input")
# No layout declares these. A CSV has them if its first result has.
CAMERA_COLUMNS = ("camera_time_ns", "camera_frame_id")
# Of the documented fields in a CSV, whatever their stage's name: for the table, and for a row.
FIELD_PREFIXES = {"pupil": ("pupil_", "pupil_"), "reflections": ("reflections_", "reflection_"),
                  "spots": ("spots_", "spot_")}
LISTED_ROWS = 2
# A stage's CSV has no place for these columns of its polygons.
OUTLINE_COLUMNS = ("x", "y", "vertices")

_known: dict[Signature, pb.Declarations] = {}


def signature_of(tables: Iterable[pb.Table | pb.TableInfo]) -> Signature:
    """Leaves out the columns that lie in a table's `field`, since a Table does not list them."""
    return tuple((table.stage, table.name, table.field,
                  *(each.name for each in table.columns if each.name not in _fields(table.field)))
                 for table in tables)


@functools.cache
def _fields(path: str) -> dict[str, Any]:
    """The descriptors of the fields of the messages at a path in a Result, by name."""
    message = Result.DESCRIPTOR
    for name in filter(None, path.split(".")):
        message = message.fields_by_name[name].message_type
    return {field.name: field for field in message.fields} if path else {}


def remember(declarations: pb.Declarations) -> None:
    """From any thread."""
    if declarations.csv:
        copy = pb.Declarations()
        copy.CopyFrom(declarations)
        _known[signature_of(declarations.tables)] = copy


def declarations_of(tables: Sequence[pb.Table]) -> pb.Declarations:
    """Without declarations, as in shared memory or an old recording, they are inferred."""
    signature = signature_of(tables)
    if signature not in _known:
        _known.setdefault(signature, _infer(tables))
    return _known[signature]


def table_layout(infos: Sequence[pb.TableInfo], index: int) -> pb.CsvLayout:
    """One table alone, with a line for each of its rows."""
    columns = _table_columns(infos[index], index, "", "", is_listed=False)
    return _stage_layout(columns)


def _stage_layout(own: Iterable[pb.CsvColumn], stage: str = "") -> pb.CsvLayout:
    return _layout([*_frame_columns(*FRAME_COLUMNS, *LAST_COLUMNS), *own,
                    *_frame_columns(*MARKER_COLUMNS)], stage)


def _infer(tables: Sequence[pb.Table]) -> pb.Declarations:
    infos = [pb.TableInfo(stage=table.stage, name=table.name, many=table.many, field=table.field,
                          shape=table.shape, columns=_infer_columns(table)) for table in tables]
    order = sorted(range(len(infos)), key=lambda index: _rank(infos[index], infos))
    whole = [column for index in order if not (infos[index].stage == SOURCE and infos[index].many)
             for column in _columns_in(infos, index, is_prefixed=True)]
    layouts = [_layout([*_frame_columns(*FRAME_COLUMNS), *whole,
                        *_frame_columns(*MARKER_COLUMNS, *LAST_COLUMNS)])]
    for stage in dict.fromkeys(info.stage for info in infos):
        own = [column for index in order if infos[index].stage == stage
               for column in _columns_in(infos, index, is_prefixed=False)]
        layouts.append(_stage_layout(own, stage))
    return pb.Declarations(tables=infos, csv=layouts)


def _infer_columns(table: pb.Table) -> list[pb.ColumnInfo]:
    # Only spots are tracked, and their id comes first.
    omitted = {"stage"} if table.field.endswith("spots") else {"stage", "id"}
    if table.field != "spots":
        omitted.update(MEASURED_SPOT_COLUMNS)
    fields = sorted(_fields(table.field).values(), key=lambda field: bool(field.name != "id"))
    columns = [pb.ColumnInfo(name=field.name, type=_type_of(field))
               for field in fields if field.name not in omitted]
    return columns + [pb.ColumnInfo(name=each.name, type=each.type) for each in table.columns]


def _type_of(field: Any) -> Any:
    if isinstance(field.default_value, list):
        return pb.COLUMN_TYPE_LIST
    return pb.COLUMN_TYPE_NUMBER if field.type == field.TYPE_DOUBLE else pb.COLUMN_TYPE_INTEGER


def _rank(info: pb.TableInfo, infos: Sequence[pb.TableInfo]) -> tuple[bool, bool, bool]:
    """The pupil's columns come first, then other stages', the source's, and those of items."""
    names = [column.name for column in info.columns]
    is_eye = info.name == "reflections" or names == list(_fields("pupil"))
    siblings = [info] if info.stage == SOURCE else [i for i in infos if i.stage == info.stage]
    return any(each.many and not each.name for each in siblings), info.stage == SOURCE, not is_eye


def _columns_in(infos: Sequence[pb.TableInfo], index: int,
                is_prefixed: bool) -> Iterator[pb.CsvColumn]:
    info = infos[index]
    stage = f"{info.stage}_" if is_prefixed and info.stage != SOURCE else ""
    prefix = row_prefix = f"{stage}{info.name}_" if info.name else stage
    if info.many and info.name:
        row_prefix = f"{stage}{info.name.removesuffix('s')}_"
    alike = [other for other in infos if (other.name, other.columns) == (info.name, info.columns)]
    if is_prefixed and info.field in FIELD_PREFIXES and len(alike) == 1:
        prefix, row_prefix = FIELD_PREFIXES[info.field]
    return _table_columns(info, index, prefix, row_prefix, is_listed=bool(info.name))


def _table_columns(info: pb.TableInfo, index: int, prefix: str, row_prefix: str,
                   is_listed: bool) -> Iterator[pb.CsvColumn]:
    """If `is_listed`, the first rows get columns of their own, instead of a line for each row."""
    def values(prefix: str, cell: Any, row: int = 0) -> Iterator[pb.CsvColumn]:
        for number, column in enumerate(info.columns):
            is_outline = info.shape == pb.SHAPE_POLYGONS and column.name in OUTLINE_COLUMNS
            is_left_out = is_outline and is_listed
            if (info.field, column.name) != ("bodies", "positions") and not is_left_out:
                yield pb.CsvColumn(name=prefix + column.name, cell=cell, table=index, column=number,
                                   row=row)

    if not info.many:
        yield from values(prefix, pb.CSV_CELL_VALUE)
        return
    yield pb.CsvColumn(name=f"{prefix}count", cell=pb.CSV_CELL_COUNT, table=index)
    if is_listed:
        for row in range(LISTED_ROWS):
            yield from values(f"{row_prefix}{row + 1}_", pb.CSV_CELL_VALUE, row)
    else:
        yield pb.CsvColumn(name=f"{prefix}truncated", cell=pb.CSV_CELL_TRUNCATED, table=index)
        yield from values(row_prefix, pb.CSV_CELL_ITEM)


def _frame_columns(*names: str) -> list[pb.CsvColumn]:
    return [pb.CsvColumn(name=name) for name in names]


def _layout(columns: list[pb.CsvColumn], stage: str = "") -> pb.CsvLayout:
    taken = {column.name for column in columns if column.cell == pb.CSV_CELL_FRAME}
    for column in columns:
        wanted, number = column.name, 1
        while column.cell != pb.CSV_CELL_FRAME and column.name in taken:
            number += 1
            column.name = f"{wanted}_{number}"
        taken.add(column.name)
    return pb.CsvLayout(stage=stage, columns=columns)
