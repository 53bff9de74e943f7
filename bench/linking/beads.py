"""Brownian beads through the `spots` stage, beside trackpy's links of the same positions."""

from __future__ import annotations

import importlib
import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from bench.linking.measure import Array, Figure, Setting, Skipped, expose

fovea = importlib.import_module("fovea")  # bench.jobs has put this checkout's on the path.

SIDE = 640
SPACING = 40  # The root of the area for each bead. The nearest neighbour is half as far.
MARGIN = 80  # Beads come and go through the frame's edges.
SIGMA, PEAK, BACKGROUND, NOISE = 1.3, 80, 20, 3
SIZE_SPREAD, PEAK_SPREAD = 0.1, 0.2
MATCH_RANGE = 3
SEARCH_RANGES = (2.5, 3, 3.5, 4, 4.5, 5)  # In standard deviations of a step.
JUMP = 5  # In pixels a frame. The real beads' steps have a deviation of about 0.5 px.

# The standard deviation on each axis, for each meaning of "a third of their spacing".
STEPS = {
    "length/nearest": SPACING / 2 / 3 / math.sqrt(2),
    "axis/nearest": SPACING / 2 / 3,
    "length/area": SPACING / 3 / math.sqrt(2),
    "axis/area": SPACING / 3,
}


@dataclass(frozen=True)
class Score:
    wrong: int
    missed: int
    diffusion: float


def simulate(step: float, is_varied: bool, frames: int) -> tuple[Array, list[Array]]:
    random = np.random.default_rng(1)
    world = SIDE + 2 * MARGIN
    count = round((world / SPACING)**2)
    walks = random.normal(0, step, (frames, count, 2)).cumsum(0)
    places = (random.uniform(0, world, (count, 2)) + walks) % world - MARGIN
    sigmas = SIGMA * np.exp(is_varied * random.normal(0, SIZE_SPREAD, count))
    peaks = PEAK * np.exp(is_varied * random.normal(0, PEAK_SPREAD, count))
    pixels = np.arange(SIDE)[:, None]
    images = []
    for frame in places:
        across, down = (np.exp(-np.minimum(((pixels - frame[:, axis]) / sigmas)**2 / 2, 30))
                        for axis in (0, 1))
        images.append(expose(BACKGROUND + (down * peaks) @ across.T, NOISE, random))
    return places, images


def beads_of(spots: Any, places: Array) -> Array:
    """For each row the two nearest beads within range, since one spot may be two that overlap."""
    beads = np.full((len(spots), 2), -1)
    for frame, rows in spots.groupby("frame"):
        distances, nearest = KDTree(places[frame]).query(rows[["x", "y"]], 2)
        beads[rows.index] = np.where(distances < MATCH_RANGE, nearest, -1)
    return beads


def links_of(frames: Array, ids: Array) -> tuple[Array, Array]:
    order = np.lexsort((frames, ids))
    is_link = (ids[order][1:] == ids[order][:-1]) & (ids[order][1:] >= 0)
    return order[:-1][is_link], order[1:][is_link]


def score(tracks: Any, beads: Array) -> Score:
    frames, places = tracks["frame"].to_numpy(), tracks[["x", "y"]].to_numpy()
    start, end = links_of(frames, tracks["particle"].to_numpy())
    is_same = (beads[start, :, None] == beads[end, None, :]) & (beads[start, :, None] >= 0)
    is_right = is_same.any((1, 2))
    true_start, true_end = links_of(frames, beads[:, 0])
    due = true_start[frames[true_end] == frames[true_start] + 1]
    is_step = frames[end] == frames[start] + 1
    steps = places[end[is_step]] - places[start[is_step]]
    return Score(wrong=int((~is_right).sum()), missed=int((~np.isin(due, start)).sum()),
                 diffusion=float((steps**2).mean() / 2))


def true_diffusion(places: Array) -> float:
    """Of the steps that lie within the frame, so that the figure has no sampling error."""
    is_inside = ((places >= 0) & (places <= SIDE - 1)).all(2)
    return float((np.diff(places, axis=0)[is_inside[1:] & is_inside[:-1]]**2).mean() / 2)


def best_of_trackpy(spots: Any, beads: Array, step: float) -> tuple[Score, str]:
    """The setting with the fewest links that are wrong or missed."""
    try:
        import trackpy
    except ImportError as error:
        raise Skipped("trackpy is not installed; see scripts/setup") from error
    trackpy.quiet()
    scores = []
    for deviations, memory in itertools.product(SEARCH_RANGES, (0, 3)):
        search_range = deviations * step
        try:
            linked = trackpy.link(spots[["frame", "x", "y"]], search_range, memory=memory,
                                  link_strategy=link_optimally)
        except trackpy.SubnetOversizeException:
            continue
        scores.append((score(linked.sort_index(), beads),
                       f"search_range {search_range:.0f}, memory {memory}"))
    return min(scores, key=lambda each: each[0].wrong + each[0].missed)


def link_optimally(sources: set[Any], destinations: set[Any], search_range: float,
                   **_: Any) -> tuple[list[Any], list[Any]]:
    """trackpy's own objective for a subnet. Its solvers take hours on these, or refuse them."""
    rows, columns = list(sources), list(destinations)
    column_of = {point: index for index, point in enumerate(columns)}
    gains = np.zeros((len(rows), len(columns)))
    for row, source in enumerate(rows):
        for point, distance in source.forward_cands:
            if point in column_of:
                gains[row, column_of[point]] = max(0, search_range**2 - distance**2)
    pairs = {row: column for row, column in zip(*linear_sum_assignment(gains, maximize=True))
             if gains[row, column] > 0}
    new = sorted(set(range(len(columns))) - set(pairs.values()))
    return (rows + [None] * len(new),
            [columns[pairs[row]] if row in pairs else None for row in range(len(rows))]
            + [columns[column] for column in new])


def brownian(reading: str, is_varied: bool, setting: Setting) -> list[Figure]:
    step = STEPS[reading]
    places, images = simulate(step, is_varied, setting.scaled(60, least=8))
    spots = fovea.trackpy_table(setting.track(setting.write_clip(images), "spots"))
    beads = beads_of(spots, places)
    ours = score(spots, beads)
    theirs, their_setting = best_of_trackpy(spots, beads, step)
    truth = true_diffusion(places)
    error = ours.diffusion / truth - 1
    return [
        Figure("wrong links", str(ours.wrong), f"< {theirs.wrong}", ours.wrong < theirs.wrong,
               f"{ours.missed} missed; trackpy {theirs.missed}, at {their_setting}"),
        Figure("error of D", f"{error:+.1%}", "within 2%", abs(error) <= 0.02,
               f"trackpy {theirs.diffusion / truth - 1:+.1%}")]


def real_jumps(setting: Setting) -> list[Figure]:
    folder = setting.data / "particles"
    if not folder.is_dir():
        raise Skipped(f"no test data at {folder}; set FOVEA_TEST_DATA")
    spots = fovea.trackpy_table(setting.track(folder, "spots"))
    frames, places = spots["frame"].to_numpy(), spots[["x", "y"]].to_numpy()
    start, end = links_of(frames, spots["particle"].to_numpy())
    steps = np.hypot(*(places[end] - places[start]).T) / np.sqrt(frames[end] - frames[start])
    jumps = int((steps > JUMP).sum())
    return [Figure(f"steps over {JUMP} px", str(jumps), "0", jumps == 0,
                   f"of {len(steps)}; the longest is {steps.max():.1f} px")]
