"""Reads the columns of one Result's tables. See "Reading a table" in docs/reference/results.md."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from fovea.v1.result_pb2 import Result
from fovea.v1.table_pb2 import COLUMN_TYPE_LIST, COLUMN_TYPE_TEXT, Column, Table

SOURCE = "source"
# The fields of a Spot that only the `spots` stage fills, and that older recordings lack.
MEASURED_SPOT_COLUMNS = ("mass", "eccentricity", "error")
OPTIONAL_COLUMNS = (*MEASURED_SPOT_COLUMNS, "visible")


class Rows:
    """One frame's rows of one table."""

    def __init__(self, result: Result, table: Table) -> None:
        self.count: int = table.rows
        self.truncated: bool = table.truncated
        self._columns = {column.name: column for column in table.columns}
        self._result, self._table = result, table

    @functools.cached_property
    def _messages(self) -> list[Any]:
        return _messages_in(self._result, self._table.field, self._table.stage)

    def column(self, name: str) -> Sequence[Any]:
        """A value for each row."""
        column = self._columns.get(name)
        if column is None:
            is_optional = name in OPTIONAL_COLUMNS and self.count > 0
            if is_optional and not self._messages[0].HasField(name):
                return [math.nan] * self.count
            return list(map(attrgetter(name), self._messages))
        if column.type == COLUMN_TYPE_LIST:
            return [column.numbers] * self.count
        values: Sequence[Any] = column.texts if column.type == COLUMN_TYPE_TEXT else column.numbers
        return values[:]


def _messages_in(result: Result, field: str, stage: str) -> list[Any]:
    messages: list[Any] = [result] if field else []
    for name in field.split("."):
        if not messages:
            break
        found = getattr(messages[0], name)
        if hasattr(found, "HasField"):
            messages = [found] if messages[0].HasField(name) else []
        elif found and hasattr(found[0], "stage"):
            messages = [item for item in found if item.stage == stage]
        else:
            messages = found[:]
    return messages


def tables_of(result: Result) -> Sequence[Table]:
    """Those of a result of the first release are worked out from its fields.

    Such a result does not name its `pupil` and `spots` stages, or say whether there were any.
    """
    if result.tables:
        return list(result.tables)
    tables = []
    if result.HasField("bodies"):
        tables.append(Table(stage=SOURCE, name="bodies", field="bodies", rows=1))
    if result.HasField("truth") and not result.truth.spots:
        tables.append(Table(stage=SOURCE, name="truth_pupil", field="truth.pupil",
                            rows=int(result.truth.HasField("pupil"))))
    tables += [
        Table(stage="pupil", field="pupil", rows=int(result.HasField("pupil"))),
        Table(stage="pupil", name="reflections", field="reflections", many=True,
              rows=len(result.reflections)),
        Table(stage="spots", field="spots", many=True, rows=len(result.spots),
              truncated=result.spots_truncated),
        Table(stage="spots", name="search",
              columns=[Column(name="polarity", type=COLUMN_TYPE_TEXT)])]
    tables += [Table(stage=extrema.stage, name=name, field=f"extrema.{name}", rows=1)
               for extrema in result.extrema for name in ("minimum", "maximum")]
    return tables + [Table(stage=stats.stage, field="stats", rows=1) for stats in result.stats]
