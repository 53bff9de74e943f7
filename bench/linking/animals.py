"""Two oblong animals that cross, through the `background` and `blobs` stages."""

from __future__ import annotations

import math
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import numpy as np

from bench.linking.measure import Array, Figure, Setting, expose, read_results

STAGES = ("background", "blobs")
GOAL = 0.95
ARENA_FRAMES = 1800
SIDE = 176
LENGTH, WIDTH = 14, 5.5  # Semi-axes.
FLOOR, FUR, NOISE, LIGHT_DRIFT = 150, 60, 4, 0.1
EMPTY_FRAMES = 30
APART = 2.6 * LENGTH
BEHAVIOURS = ("straight", "stop", "turn", "stop-and-turn")


def ids_at(blobs: list[Any], places: Array, reach: float) -> tuple[int, ...] | None:
    """The id of each animal's own blob, or None unless each has one."""
    ids = []
    for x, y in places:
        near = [blob for blob in blobs if math.hypot(blob["x"] - x, blob["y"] - y) < reach]
        if not near:
            return None
        ids.append(max(near, key=itemgetter("area"))["id"])
    return tuple(ids) if len(set(ids)) == len(ids) else None


def figure(outcomes: list[bool]) -> list[Figure]:
    share = sum(outcomes) / max(len(outcomes), 1)
    return [Figure("both keep their ids", f"{share:.1%}", f">= {GOAL:.0%}", share >= GOAL,
                   f"{sum(outcomes)} of {len(outcomes)} crossings")]


def arena_crossings(results: list[Any]) -> Iterator[bool]:
    """A crossing lies between two frames in which the animals are apart, and has a shared blob."""
    before, has_merged = None, False
    for result in results:
        animals = result["stages"]["source"]["truth_animals"]["rows"]
        places = np.array([(animal["x"], animal["y"]) for animal in animals])
        ids = ids_at(result["stages"]["blobs"]["rows"], places, animals[0]["b"])
        if math.dist(*places) < 1.2 * sum(animal["a"] for animal in animals):
            has_merged = has_merged or ids is None
            continue
        if has_merged and before is not None:
            yield ids == before
        before, has_merged = ids, False


def arena(setting: Setting) -> list[Figure]:
    outcomes: list[bool] = []
    for seed in range(setting.scaled(20, least=1)):
        source = f"synthetic:arena?width=320&height=240&frames={ARENA_FRAMES}&seed={seed}"
        outcomes += arena_crossings(read_results(setting.track(source, *STAGES)))
    return figure(outcomes)


def walk(start: Array, headings: Array, speeds: Array, rests: Array, turns: Array,
         random: np.random.Generator) -> list[tuple[Array, Array]]:
    """Places and headings, until the two are well apart or near the walls."""
    path: list[tuple[Array, Array]] = []
    places, spins = start, np.zeros(2)
    while np.abs(places - SIDE / 2).max() < SIDE / 2 - 1.5 * LENGTH and len(path) < 200:
        is_walking = len(path) >= rests
        spins = 0.9 * spins + random.normal(0, 0.004, 2)
        headings = headings + is_walking * spins + turns / 15 * (len(path) < 15)
        places = places + (is_walking * speeds)[:, None] * np.c_[np.cos(headings), np.sin(headings)]
        path.append((places, headings))
    return path


def crossing(behaviour: str, random: np.random.Generator) -> list[tuple[Array, Array]]:
    """They meet in the middle, at 30 degrees or more. What they do there is `behaviour`."""
    while True:
        middle = SIDE / 2 + random.normal(0, WIDTH / 2, (2, 2))
        headings = np.pi * (random.uniform(0, 2) + np.array([0, random.uniform(1 / 6, 11 / 6)]))
        speeds = random.uniform(1, 2.5) * random.uniform(0.8, 1.2, 2)
        rests = ("stop" in behaviour) * random.integers(10, 40, 2)
        turns = ("turn" in behaviour) * random.uniform(-np.pi / 2, np.pi / 2, 2)
        path = [*walk(middle, headings, -speeds, 0 * rests, 0 * turns, random)[::-1],
                (middle, headings), *walk(middle, headings, speeds, rests, turns, random)]
        if all(math.dist(*path[frame][0]) > APART for frame in (0, 5, -1)):
            return path


def paint(places: Array, headings: Array) -> Array:
    """The animals are alike, and are no ellipses: they are blunt, and narrower at the head."""
    y, x = np.mgrid[:SIDE, :SIDE].astype(np.float32)
    levels = np.full((SIDE, SIDE), FLOOR, np.float32)
    for (centre_x, centre_y), heading in zip(places.tolist(), headings.tolist()):
        cosine, sine = math.cos(heading), math.sin(heading)
        along = np.clip(((x - centre_x) * cosine + (y - centre_y) * sine) / LENGTH, -2, 2)
        across = np.abs((y - centre_y) * cosine - (x - centre_x) * sine) / WIDTH / (1 - along / 5)
        levels[np.abs(along) * along * along + across * across * across < 1] = FUR
    return levels


def staged(behaviour: str, setting: Setting) -> list[Figure]:
    random = np.random.default_rng(BEHAVIOURS.index(behaviour))
    outcomes = []
    for _ in range(setting.scaled(100, least=4)):
        path = crossing(behaviour, random)
        scenes = [paint(np.empty((0, 2)), np.empty(0))] * EMPTY_FRAMES + [paint(*at) for at in path]
        clip = setting.write_clip([expose(scene * (1 + LIGHT_DRIFT * math.sin(frame / 100)), NOISE,
                                          random) for frame, scene in enumerate(scenes)])
        results = read_results(setting.track(clip, *STAGES))[EMPTY_FRAMES:]
        before, after = (ids_at(results[frame]["stages"]["blobs"]["rows"], path[frame][0], WIDTH)
                         for frame in (3, -1))
        outcomes.append(before is not None and before == after)
    return figure(outcomes)
