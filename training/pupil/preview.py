"""Writes a contact sheet of drawn eyes, with each pupil that is in sight outlined."""

import argparse
import math

import cv2
import numpy as np

from training.pupil.generator import columns_of, draw_on_cpu

TILE = 160
COLUMNS = 9
ROWS = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="a picture to write, such as eyes.png")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    pictures, truths = draw_on_cpu(arguments.seed, COLUMNS * ROWS)
    sheet = np.zeros((ROWS * TILE, COLUMNS * TILE, 3), np.uint8)
    for index, picture in enumerate(pictures):
        truth = {name: values[index] for name, values in columns_of(truths).items()}
        side = int(truth["side"])
        small = cv2.resize(picture[:side, :side], (TILE, TILE), interpolation=cv2.INTER_AREA)
        tile = cv2.cvtColor(cv2.normalize(small, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U),
                            cv2.COLOR_GRAY2BGR)
        if truth["visible_area"] > 0:
            x, y, radius = (truth[name] * TILE / side for name in ("x", "y", "radius"))
            stretch = math.exp(math.hypot(truth["cosine"], truth["sine"]))
            angle = math.degrees(math.atan2(truth["sine"], truth["cosine"])) / 2
            axes = (round(radius * stretch), round(radius / stretch))
            dots = cv2.ellipse2Poly((round(x), round(y)), axes, round(angle), 0, 360, 30)
            tile[tuple(dots.clip(0, TILE - 1).T[::-1])] = (0, 255, 0)
        top, left = TILE * (index // COLUMNS), TILE * (index % COLUMNS)
        sheet[top:top + TILE, left:left + TILE] = tile
    cv2.imwrite(arguments.path, sheet)


if __name__ == "__main__":
    main()
