"""Results as NumPy columns, laid out as the daemon declares for its CSV files."""

from __future__ import annotations

import itertools
import math
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, Union

import numpy as np

from fovea._declarations import (CAMERA_COLUMNS, LAST_COLUMNS, MARKER_COLUMNS, declarations_of,
                                 signature_of, table_layout)
from fovea._formats import Array
from fovea._recording import results_with_input
from fovea._rows import Rows, tables_of
from fovea.v1 import table_pb2 as pb
from fovea.v1.result_pb2 import Result

Results = Union[Result, Iterable[Result], str, "os.PathLike[str]"]

EXACT_DTYPES = {pb.COLUMN_TYPE_INTEGER: np.int64, pb.COLUMN_TYPE_FLAG: np.bool_}


def table(results: Results, stage: str | None = None, *, spots: bool = False) -> dict[str, Array]:
    """Columns for pandas.DataFrame(), from a result, many results, or a recording's path.

    There is a row for each result, and what is absent is NaN. With `spots`, a result has a row for
    each of its spots or other items, or one if it has none.

    With `stage`, these are only that stage's columns, without a prefix and with a row for each
    item. "STAGE.TABLE", such as "left.reflections", picks one of its further tables.
    """
    if isinstance(results, Result):
        results = [results]
    elif isinstance(results, (str, os.PathLike)):
        results = results_with_input(results)
    with_items = spots or stage is not None
    blocks: list[_Block] = []
    signature = None
    for result in results:
        tables = tables_of(result)
        has_camera = result.HasField("camera_time_ns")
        previous, signature = signature, (signature_of(tables), has_camera)
        if signature != previous:
            blocks.append(_Block(declarations_of(tables), stage, with_items, has_camera))
        blocks[-1].add(result, tables)
    blocks = blocks or [_Block(declarations_of(tables_of(Result())), stage, with_items)]
    if stage is not None and signature is not None and not any(b.has_stage for b in blocks):
        names = dict.fromkeys(name for block in blocks for name in block.table_names)
        raise KeyError(f"these results have no table '{stage}', only: {', '.join(names)}")
    return _concatenate([block.columns() for block in blocks])


def value(result: Result, address: str) -> Any:
    """The value at "STAGE.COLUMN" or "STAGE.TABLE.COLUMN", which is NaN if nothing was found.

    A column of a table of many rows is an array. Such a table also has `count` and `truncated`.
    "STAGE.LABEL.COLUMN", such as "pose.nose.x", is the value of one keypoint.
    """
    tables = tables_of(result)
    infos = declarations_of(tables).tables
    table_name, _, name = address.rpartition(".")
    for info, message in zip(infos, tables):
        rows = Rows(result, message)
        row = _row_named(table_name, info, rows)
        if row is None and _name_of(info) != table_name:
            continue
        for column in info.columns:
            if column.name == name:
                values = _to_array(rows.column(name), column.type)
                if row is not None:
                    return values.item(row)
                return values if info.many else values.item(0) if rows.count else math.nan
        if info.many and row is None and name in ("count", "truncated"):
            return getattr(rows, name)
    names = [f"{_name_of(info)}.{column.name}" for info in infos for column in info.columns]
    raise KeyError(f"this result has no value '{address}', only: {', '.join(names)}")


def _row_named(path: str, info: pb.TableInfo, rows: Rows) -> int | None:
    """The point that "STAGE.LABEL" names, where _ may stand for a space or a sign in its label."""
    prefix = _name_of(info) + "."
    column = next((each for each in info.columns if each.role == pb.COLUMN_ROLE_LABEL), None)
    if column is None or info.shape != pb.SHAPE_POINTS or not path.startswith(prefix):
        return None
    name, labels = path[len(prefix):], list(rows.column(column.name))
    if name not in labels:
        labels = [re.sub(b"[^0-9A-Za-z]", b"_", label.encode()).decode() for label in labels]
    return labels.index(name) if name in labels else None


def _name_of(info: pb.TableInfo) -> str:
    return f"{info.stage}.{info.name}" if info.name else str(info.stage)


class _Column:
    """One column of a layout, with its cell of each frame so far. An item's cell is an array."""

    def __init__(self, column: pb.CsvColumn, infos: Sequence[pb.TableInfo]) -> None:
        self.name: str = column.name
        self.is_item = column.cell == pb.CSV_CELL_ITEM
        self.table: int = column.table
        self.cells: list[Any] = []
        self._cell, self._row = column.cell, column.row
        self._declared = None
        if column.cell in (pb.CSV_CELL_VALUE, pb.CSV_CELL_ITEM):
            self._declared = infos[column.table].columns[column.column]

    def add(self, result: Result, tables: list[Rows], lines: int) -> None:
        cell: Any
        if self._cell == pb.CSV_CELL_FRAME:
            cell = getattr(result, self.name, math.nan)
        elif self._declared is None:
            rows = tables[self.table]
            cell = rows.count if self._cell == pb.CSV_CELL_COUNT else rows.truncated
        else:
            values = tables[self.table].column(self._declared.name)
            if self.is_item:
                cell = _to_array([*values, *[math.nan] * (lines - len(values))],
                                 self._declared.type)
            else:
                cell = values[self._row] if self._row < len(values) else math.nan
                # A list must not keep its whole result in memory.
                cell = cell if isinstance(cell, (float, int, str)) else np.array(cell[:])
        self.cells.append(cell)

    def to_array(self, lines: list[int] | None) -> Array:
        """`lines` says how many rows each frame takes, unless that is always one."""
        if self.is_item:
            return _join(self.cells)
        if self._declared is not None:
            array = _to_array(self.cells, self._declared.type)
        elif self.name == "frame_id" and max(self.cells, default=0) > np.iinfo(np.int64).max:
            # NumPy would round a mix of small and huge ids to floats.
            array = np.array(self.cells, np.uint64)
        else:
            array = np.array(self.cells)
        if lines is None:
            return array
        # Repeated text would take far more memory than references to it.
        return np.repeat(array.astype(object) if array.dtype.kind == "U" else array, lines)


class _MarkerColumn(_Column):
    """Only a frame's first line has its markers, so that each is there once."""

    def add(self, result: Result, tables: list[Rows], lines: int) -> None:
        markers = result.markers
        if not markers:
            self.cells.append(None)
        elif self.name == "marker":
            self.cells.append("\n".join(marker.text for marker in markers))
        else:
            self.cells.append(np.array([marker.time_ns for marker in markers], np.int64))

    def to_array(self, lines: list[int] | None) -> Array:
        lines = lines or [1] * len(self.cells)
        has_markers = any(cell is not None for cell in self.cells)
        array: Array = np.full(sum(lines), math.nan, object if has_markers else float)
        for cell, line in zip(self.cells, itertools.accumulate(lines, initial=0)):
            if cell is not None:
                array[line] = cell
        return array


def _make_column(column: pb.CsvColumn, infos: Sequence[pb.TableInfo]) -> _Column:
    is_marker = column.cell == pb.CSV_CELL_FRAME and column.name in MARKER_COLUMNS
    return _MarkerColumn(column, infos) if is_marker else _Column(column, infos)


class _Block:
    """Consecutive results that have the same tables."""

    def __init__(self, declarations: pb.Declarations, stage: str | None, with_items: bool,
                 has_camera: bool = False) -> None:
        infos = declarations.tables
        self.table_names = [_name_of(info) for info in infos]
        layout = next((each for each in declarations.csv if each.stage == (stage or "")), None)
        if layout is None and stage in self.table_names:
            layout = table_layout(infos, self.table_names.index(stage))
        self.has_stage = layout is not None
        self._columns = [_make_column(column, infos)
                         for column in (layout.columns if layout else [])
                         if with_items or column.cell != pb.CSV_CELL_ITEM]
        if has_camera and layout:
            place = len(self._columns) - (0 if stage else len(LAST_COLUMNS))
            self._columns[place:place] = [_Column(pb.CsvColumn(name=name), infos)
                                          for name in CAMERA_COLUMNS]
        self._item_tables = {column.table for column in self._columns if column.is_item}
        self._lines: list[int] = []

    def add(self, result: Result, tables: Sequence[pb.Table]) -> None:
        rows = [Rows(result, each) for each in tables]
        lines = max([1, *(rows[index].count for index in self._item_tables)])
        self._lines.append(lines)
        for column in self._columns:
            column.add(result, rows, lines)

    def columns(self) -> dict[str, Array]:
        lines = self._lines if self._item_tables else None
        return {column.name: column.to_array(lines) for column in self._columns}


def _to_array(values: Sequence[Any], column_type: Any) -> Array:
    if column_type in (pb.COLUMN_TYPE_TEXT, pb.COLUMN_TYPE_LIST):
        cells = (v if isinstance(v, (float, str)) else np.asarray(v[:]) for v in values)
        return np.fromiter(cells, object, len(values))
    array: Array = np.fromiter(values, np.float64, len(values))
    if column_type in EXACT_DTYPES and np.isfinite(array).all():
        return array.astype(EXACT_DTYPES[column_type])
    return array


def _join(parts: list[Array]) -> Array:
    if len(parts) < 2:
        return parts[0] if parts else np.empty(0)
    if {part.dtype for part in parts} == {np.dtype(np.int64), np.dtype(np.uint64)}:
        parts = [part.astype(np.uint64) for part in parts]
    return np.concatenate(parts)


def _concatenate(blocks: list[dict[str, Array]]) -> dict[str, Array]:
    """A column that a block lacks is NaN there."""
    lengths = [len(block.get("frame_id", ())) for block in blocks]
    return {name: _join([block[name] if name in block else np.full(length, math.nan)
                         for block, length in zip(blocks, lengths) if length or len(blocks) == 1])
            for name in dict.fromkeys(itertools.chain(*blocks))}
