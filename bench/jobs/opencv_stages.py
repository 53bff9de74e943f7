"""What an OpenCV user writes in place of each stage, under the stage's text on the command line.

A measuring function leaves its numbers in `row`, the first being the one that is compared.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from bench.jobs.frames import Image

Row = list[float]
Stage = Callable[[Image, Row], Any]
BINOMIAL = np.array([1, 4, 6, 4, 1], np.float32) / 16
SQUARE = np.ones((5, 5), np.uint8)
LOW_GRAY, HIGH_GRAY = np.array([60.0]), np.array([180.0])
PERSPECTIVE = np.array([[1.1, 0.1, -60], [0.02, 1.2, -50], [0, 0.0001, 1]])
PUPIL_MARGIN_LEVELS = 25


def gray(image: Image) -> Any:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image


def sobel(image: Image, _: Row) -> Any:
    image = gray(image)
    return cv2.magnitude(cv2.Sobel(image, cv2.CV_32F, 1, 0), cv2.Sobel(image, cv2.CV_32F, 0, 1))


def stats(image: Image, row: Row) -> Image:
    """Less than the stage does, which also has a histogram, clipping and a focus measure."""
    mean, deviation = cv2.meanStdDev(gray(image))
    row += [float(mean[0, 0]), float(deviation[0, 0])]
    return image


def pupil(image: Image, row: Row) -> Image:
    """The usual recipe: blur, threshold, and fit an ellipse to the largest dark outline."""
    blurred = cv2.GaussianBlur(gray(image), (7, 7), 0)
    level = cv2.minMaxLoc(blurred)[0] + PUPIL_MARGIN_LEVELS
    mask = cv2.threshold(blurred, level, 255, cv2.THRESH_BINARY_INV)[1]
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    largest = max(outlines, key=cv2.contourArea)
    if len(largest) >= 5:
        centre, axes, angle = cv2.fitEllipse(largest)
        row += [*centre, *axes, angle]
    return image


@functools.cache
def arena_mask(height: int, width: int) -> Any:
    y, x = np.ogrid[:height, :width]
    return (np.hypot(x - 320, y - 240) <= 200).astype(np.uint8)[40:441, 120:521]


class Regions:
    """The mean and the motion of one circle, within its box."""

    last: Any = None

    def __call__(self, image: Image, row: Row) -> Image:
        box, mask = image[40:441, 120:521], arena_mask(*image.shape)
        row.append(cv2.mean(box, mask)[0])
        if self.last is not None:
            row.append(cv2.mean(cv2.absdiff(box, self.last), mask)[0])
        self.last = box.copy()
        return image


def blobs(image: Image, row: Row) -> Image:
    """Less than the stage does, which also has ellipses and ids."""
    count, _, boxes, centroids = cv2.connectedComponentsWithStats(image)
    row += [count - 1, *np.hstack([centroids, boxes])[1:].ravel().tolist()]
    return image


def overlay(image: Image, row: Row) -> Any:
    image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image
    return cv2.ellipse(image, (row[:2], row[2:4], row[4]), (0, 255, 0), 1) if row else image


@functools.cache
def mog2() -> Any:
    return cv2.createBackgroundSubtractorMOG2(detectShadows=False)


def background(image: Image, _: Row) -> Any:
    """Less than the stage does, which also removes speckle."""
    return mog2().apply(gray(image))


def fourier(image: Image) -> Any:
    return cv2.dft(image.astype(np.float32), flags=cv2.DFT_COMPLEX_OUTPUT)


@functools.cache
def lowpass_response(height: int, width: int, sigma: float = 2) -> Any:
    squares = np.fft.fftfreq(height, 1)[:, None] ** 2 + np.fft.fftfreq(width, 1) ** 2
    return np.exp(-2 * np.pi ** 2 * sigma ** 2 * squares).astype(np.float32)[..., None]


def fft_filter(image: Image, _: Row) -> Any:
    return cv2.idft(fourier(image) * lowpass_response(*image.shape),
                    flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)


def spectrum(image: Image, _: Row) -> Any:
    return np.fft.fftshift(cv2.log(cv2.magnitude(*cv2.split(fourier(image))) ** 2 + 1))


STAGES: dict[str, Stage] = {
    "rgb": lambda image, _: cv2.cvtColor(image, cv2.COLOR_YUV2BGR_I420),
    "gray": lambda image, _: gray(image),
    "yuv420": lambda image, _: cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420),
    "crop:x=100,y=100,width=320,height=240": lambda image, _: image[100:340, 100:420],
    "resize:scale=0.5": lambda image, _: cv2.resize(image, None, fx=0.5, fy=0.5),
    "warp:rotate=90": lambda image, _: cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE),
    f"warp:matrix={PERSPECTIVE.tolist()}":
        lambda image, _: cv2.warpPerspective(image, PERSPECTIVE, image.shape[1::-1]),
    "threshold": lambda image, _: cv2.threshold(image, 127, 255, cv2.THRESH_BINARY)[1],
    "gaussian": lambda image, _: cv2.GaussianBlur(image, (7, 7), 1),
    "gaussian:sigma=10": lambda image, _: cv2.GaussianBlur(image, (61, 61), 10),
    "separable:row=[0.0625,0.25,0.375,0.25,0.0625],column=[0.0625,0.25,0.375,0.25,0.0625]":
        lambda image, _: cv2.sepFilter2D(image, cv2.CV_32F, BINOMIAL, BINOMIAL),
    "dilate:size=5": lambda image, _: cv2.dilate(image, SQUARE),
    "erode:size=5": lambda image, _: cv2.erode(image, SQUARE),
    "median": lambda image, _: cv2.medianBlur(image, 3),
    "median:size=5": lambda image, _: cv2.medianBlur(image, 5),
    "in_range:gray_min=60,gray_max=180": lambda image, _: cv2.inRange(image, LOW_GRAY, HIGH_GRAY),
    "expr:code=sqrt(x)*16": lambda image, _: cv2.sqrt(image.astype(np.float32)) * 16,
    "kernel:file=bench/jobs/invert.cl": lambda image, _: cv2.bitwise_not(image),
    "background": background,
    "regions:arena=circle(320,240,200)": Regions(),
    "sobel": sobel,
    "fft_filter": fft_filter,
    "spectrum": spectrum,
    "stats": stats,
    "pupil": pupil,
    "blobs": blobs,
    "overlay": overlay,
}


def apply(stages: list[str], image: Image) -> tuple[Image, Row]:
    row: Row = []
    for stage in stages:
        image = STAGES[stage](image, row)
    return image, row
