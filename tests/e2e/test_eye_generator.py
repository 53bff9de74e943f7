"""The eyes that the pupil's networks are trained on, against their truth and the product."""

import csv
import subprocess

import cv2
import numpy as np

from training.pupil.generator import columns_of, draw_on_cpu


def test_confident_pupils_are_where_the_generator_says(binary, tmp_path):
    pictures, truths = draw_on_cpu(first_seed=4_000_000_000, count=48)
    truth = columns_of(truths)
    for index, (picture, side) in enumerate(zip(pictures, truth["side"].astype(int))):
        scaled = cv2.resize(picture[:side, :side], (320, 320))
        cv2.imwrite(str(tmp_path / f"{index:02}.png"), scaled.round().astype(np.uint8))
    subprocess.run([binary, "run", tmp_path, "--backend", "cpu", "--stage", "pupil:track=false",
                    "--results", tmp_path / "pupils.csv"], check=True)
    with open(tmp_path / "pupils.csv") as file:
        rows = list(csv.DictReader(file))

    right = []
    for index, row in enumerate(rows):
        if float(row["pupil_confidence"] or 0) < 0.8:
            continue
        x, y, a, b = (float(row[f"pupil_{name}"]) * truth["side"][index] / 320 for name in "xyab")
        x = min(x, 2 * truth["mirror_x"][index] - x)
        radius = truth["radius"][index]
        distance = np.hypot(x - truth["x"][index], y - truth["y"][index])
        right.append(distance < max(radius / 4, 2) and abs(np.sqrt(a * b) / radius - 1) < 0.2)
    assert len(right) >= 15
    assert np.mean(right) >= 0.9
