#!/usr/bin/env python3
"""Calibrates gaze on nine targets, validates it on two more, and prints it.

    fovea serve gaze.toml
    python3 gaze.py
"""

import argparse
import itertools
import math

import fovea

GRID = [(x, y) for y in (-8, 0, 8) for x in (-15, 0, 15)]
VALIDATION = [(7, 4), (-7, -4)]
TRIES = 3


class Screen:
    """Put your own display here.

    The simulated eye of gaze.toml cannot see, and looks at each target in turn by its stream's
    clock. So this one only waits for the target's turn.
    """

    def __init__(self, client: fovea.Client, stream: str, interval_s: float) -> None:
        self._results = client.results(stream, backlog=1, on_gap=lambda gap: None)
        self._interval_s = interval_s
        self._turn = 0

    def targets(self) -> list[tuple[int, int]]:
        """In the order in which to show them."""
        targets = GRID + VALIDATION
        first = (self._present_turn() + 1) % len(targets)
        return targets[first:] + targets[:first]

    def show(self, target: tuple[int, int]) -> None:
        targets = GRID + VALIDATION
        while targets[(turn := self._present_turn()) % len(targets)] != target:
            pass
        self._turn = turn

    def still_shows_it(self) -> bool:
        return self._present_turn() == self._turn

    def _present_turn(self) -> int:
        return int(next(self._results).media_time_ns / 1e9 / self._interval_s)


def collect(calibrator: fovea.GazeCalibrator, screen: Screen, target: tuple[int, int]) -> None:
    for _ in range(TRIES):
        screen.show(target)
        try:
            (calibrator.collect if target in GRID else calibrator.validate)(*target)
            if screen.still_shows_it():
                print(f"collected {target}")
                return
            calibrator.drop(*target)
        except fovea.CalibrationError as error:
            print(error)
    print(f"going on without {target}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Calibrates a gaze stage, and prints the gaze.")
    parser.add_argument("address", nargs="?", default="127.0.0.1:8750")
    parser.add_argument("--stream", default="main")
    parser.add_argument("--interval", type=float, default=2, help="seconds for each target")
    parser.add_argument("--frames", type=int, help="stop after this many")
    options = parser.parse_args()

    with fovea.Client(options.address) as client:
        calibrator = fovea.GazeCalibrator(client, options.stream)
        screen = Screen(client, options.stream, options.interval)
        calibrator.reset()
        for target in screen.targets():
            collect(calibrator, screen, target)
        report = calibrator.report()
        if report.order == 0:
            raise SystemExit(report.problem)
        print(f"leave-one-out error {report.error:.3f} deg, "
              f"validation error {report.validation_error:.3f} deg")

        for result in itertools.islice(client.results(options.stream), options.frames):
            x, y = fovea.value(result, "gaze.x"), fovea.value(result, "gaze.y")
            print("no gaze" if math.isnan(x) else f"gaze {x:6.2f} {y:6.2f} deg")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        pass
    except fovea.Error as error:
        raise SystemExit(error)
