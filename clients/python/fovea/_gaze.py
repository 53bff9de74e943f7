"""Calibrates a `gaze` stage, through its parameters and tables."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fovea._client import Client
from fovea._errors import CalibrationError
from fovea._table import value
from fovea.v1.result_pb2 import Result

Progress = Callable[[float], object]


@dataclass(frozen=True)
class GazeTarget:
    """A collected target. Its gaze and its error are by a fit that it had no part in, or NaN."""

    x: float
    y: float
    validation: bool
    gaze_x: float
    gaze_y: float
    error: float


@dataclass(frozen=True)
class GazeReport:
    """A calibration. Errors are in the stage's unit, and NaN until there are enough targets."""

    targets: list[GazeTarget]
    order: int
    """Of the polynomial; 0 while there is none."""
    error: float
    """The mean leave-one-out error."""
    max_error: float
    validation_error: float
    problem: str


class GazeCalibrator:
    """Its calls block until the daemon is done, so the stream's frames must flow meanwhile.

    After `timeout` seconds without a frame, they raise TimedOutError.
    """

    def __init__(self, client: Client, stream: str, stage: str = "gaze", *,
                 timeout: float = 30.0) -> None:
        self._client = client
        self._stream = stream
        self._stage = stage
        self._timeout = timeout

    def collect(self, x: float, y: float, *, on_progress: Progress | None = None) -> GazeReport:
        """Adds or redoes the target that is now on show, or raises CalibrationError.

        `on_progress` gets a number from 0 to 1 for each frame.
        """
        return self._sample(on_progress, target=[x, y], collect=True)

    def validate(self, x: float, y: float, *, on_progress: Progress | None = None) -> GazeReport:
        """The same for a target that only measures the error."""
        return self._sample(on_progress, target=[x, y], validate=True)

    def drop(self, x: float, y: float) -> GazeReport:
        """Removes a target."""
        return self._ask(None, target=[x, y], drop=True)

    def reset(self) -> GazeReport:
        """Removes all targets."""
        return self._ask(None, reset=True)

    def report(self) -> GazeReport:
        """The calibration as it is now."""
        with self._client.results(self._stream, timeout=self._timeout) as results:
            return self._report_in(next(results))

    def _sample(self, on_progress: Progress | None, **request: Any) -> GazeReport:
        report = self._ask(on_progress, failure="", **request)
        stages = self._client.streams()[self._stream].stages
        failure = next(each for each in stages if each.name == self._stage).params["failure"].text
        if failure:
            raise CalibrationError(failure)
        if [request["target"]] != [[last.x, last.y] for last in report.targets[-1:]]:
            raise CalibrationError("the collection was cancelled, or the stream restarted")
        return report

    def _ask(self, on_progress: Progress | None, **request: Any) -> GazeReport:
        cancelled = {"collect": 0, "validate": 0, "drop": 0}
        self._client.set_params(self._stream, self._stage, **{**cancelled, **request})
        # The reply comes once the frames of earlier revisions have ended.
        with self._client.results(self._stream, timeout=self._timeout) as results:
            for result in results:
                if result.markers_only:
                    continue
                if math.isnan(value(result, f"{self._stage}.param_updates.done")):
                    return self._report_in(result)
                if on_progress is not None:
                    on_progress(value(result, f"{self._stage}.calibration.progress"))
        raise CalibrationError(f"stream '{self._stream}' has ended")

    def _report_in(self, result: Result) -> GazeReport:
        def cells(table: str, *columns: str) -> list[Any]:
            return [value(result, f"{self._stage}.{table}.{column}") for column in columns]

        lists = cells("targets", "x", "y", "validation", "gaze_x", "gaze_y", "error")
        targets = [GazeTarget(x, y, bool(validation), *rest)
                   for x, y, validation, *rest in zip(*(each.tolist() for each in lists))]
        return GazeReport(targets, *cells("calibration", "order", "error", "max_error",
                                          "validation_error", "problem"))
