"""Spots and blobs as the DataFrame that trackpy's functions take."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fovea._declarations import declarations_of
from fovea._recording import results_with_input
from fovea._rows import SOURCE, tables_of
from fovea._table import Results, table
from fovea.v1.result_pb2 import Result

RUN_COLUMNS = ("stream", "run_id", "input")
SPOT_COLUMNS = {"mass": "mass", "size": "radius", "ecc": "eccentricity", "signal": "score",
                "ep": "error"}


def trackpy_table(results: Results, stage: str | None = None) -> Any:
    """A pandas.DataFrame with a row for each spot or blob, under trackpy's column names.

    `results` is a result, many results, or the path of a recording, a CSV file or a JSON Lines
    file. `stage` is by default the first that has spots or blobs. It needs pandas.
    """
    import pandas

    suffix = Path(results).suffix.lower() if isinstance(results, (str, os.PathLike)) else ""
    if suffix == ".csv":
        rows = _stage_of_csv(pandas.read_csv(results, float_precision="round_trip",
                                             dtype=dict.fromkeys(RUN_COLUMNS, str)), stage)
    elif isinstance(results, (str, os.PathLike)) and suffix in (".jsonl", ".ndjson", ".json"):
        rows = pandas.DataFrame(_read_json_lines(Path(results), stage))
    else:
        rows = pandas.DataFrame(_stage_of_results(results, stage))
    for name in ("frame_id", "id", "x", "y"):
        if name not in rows:
            rows[name] = np.nan
    rows = rows[rows["x"].notna()].reset_index(drop=True)

    frames, particles = _continue_runs(rows)
    features = pandas.DataFrame({"frame": frames, "particle": particles})
    for name, values in {"x": rows["x"], "y": rows["y"], **_measures(rows)}.items():
        features[name] = pandas.Series(values, features.index, float)
    # With track=false every id is 0, and trackpy.link() adds the column.
    return features.drop(columns="particle") if len(rows) and not rows["id"].any() else features


def _measures(rows: Any) -> dict[str, Any]:
    if "area" not in rows:
        return {theirs: rows.get(ours, np.nan) for theirs, ours in SPOT_COLUMNS.items()}
    a, b = rows["a"], rows["b"]
    return {"mass": rows["area"], "size": np.hypot(a, b) / 2,
            "ecc": np.sqrt(1 - (b / a)**2).fillna(0), "signal": np.nan, "ep": np.nan}


def _continue_runs(rows: Any) -> tuple[Any, Any]:
    """Frame ids and ids begin again with each run, so a run's go on from those before it."""
    frames, particles = np.array(rows["frame_id"], np.int64), np.array(rows["id"], np.int64)
    keys = [name for name in RUN_COLUMNS if name in rows]
    if not keys or rows.empty:
        return frames, particles
    runs = rows.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    next_frame = last_particle = 0
    for run in dict.fromkeys(runs.tolist()):
        chosen = runs == run
        frames[chosen] += max(0, next_frame - frames[chosen].min())
        particles[chosen] += last_particle
        next_frame, last_particle = frames[chosen].max() + 1, particles[chosen].max()
    return frames, particles


def _has_objects(columns: Collection[str], prefix: str = "") -> bool:
    return (all(prefix + name in columns for name in ("id", "x", "y"))
            and any(prefix + name in columns for name in ("radius", "area")))


def _choose(stages: Collection[str], stage: str | None) -> str:
    if stage is None and stages:
        return next(iter(stages))
    if stage is not None and stage in stages:
        return stage
    wanted = "spots or blobs" if stage is None else f"spots or blobs of a stage '{stage}'"
    raise KeyError(f"these results have no {wanted}"
                   + (f", only of: {', '.join(stages)}" if stages else ""))


def _stage_of_results(results: Results, stage: str | None) -> Mapping[str, Any]:
    if isinstance(results, (str, os.PathLike)):
        results = results_with_input(results)
    rest = iter([results] if isinstance(results, Result) else results)
    # A live stream may get its stage only later.
    passed = []
    stages: list[str] = []
    for result in rest:
        passed.append(result)
        stages = [info.stage for info in declarations_of(tables_of(result)).tables
                  if info.stage != SOURCE and not info.name
                  and _has_objects([column.name for column in info.columns])]
        if stages and stage in (None, *stages):
            break
    return table(itertools.chain(passed, rest), _choose(stages, stage)) if passed else {}


def _stage_of_csv(cells: Any, stage: str | None) -> Any:
    """The file does not name its stage if that is its own, or is the only `spots` stage."""
    prefixes = [name.removesuffix("id") for name in cells if name.endswith("id")]
    stages = {prefix.removesuffix("_"): prefix for prefix in prefixes
              if _has_objects(cells.columns, prefix)}
    unnamed = next((name for name in ("", "spot") if name in stages), None)
    if stage is not None and stage not in stages and unnamed is not None:
        stage = unnamed
    prefix = stages[_choose(stages, stage)]
    own = {name: name.removeprefix(prefix) for name in cells if name.startswith(prefix)}
    shared = [name for name in ("frame_id", *RUN_COLUMNS) if name in cells and name not in own]
    return cells[[*shared, *own]].rename(columns=own)


def _read_json_lines(path: Path, stage: str | None) -> Iterable[dict[str, Any]]:
    rows = []
    listed: dict[str, None] = {}
    has_lines = False
    with path.open(encoding="utf-8-sig") as file:
        for result in map(json.loads, filter(str.strip, file)):
            has_lines = True
            # The first release has only `spots`.
            tables = result.get("stages", {"spots": {"rows_in": "spots"}})
            frame = {name: result.get(name) for name in ("frame_id", *RUN_COLUMNS)}
            for name, each in tables.items():
                items = each.get("rows", result.get(each.get("rows_in")))
                if name == SOURCE or items is None or (items and not _has_objects(items[0])):
                    continue
                listed[name] = None
                if name == (stage or next(iter(listed))):
                    rows += [{**frame, **item} for item in items]
    if has_lines:
        _choose(listed, stage)
    return rows
