"""`dilate` and `erode` as a user meets them. tests/morphology holds them to OpenCV."""

import re
import shlex

import numpy as np
import PIL.Image
from numpy.lib.stride_tricks import sliding_window_view

import pictures
from protocol import ROOT


def test_the_opening_in_the_manual_leaves_only_the_cells(fovea, backend, tmp_path):
    section = (ROOT / "docs/reference/stages.md").read_text().split("## dilate and erode")[1]
    command = re.search(r"```sh\nfovea (.*?)```", section, re.S)[1].replace("\\\n", "")
    y, x = np.mgrid[:90, :160]
    from_centre = np.minimum(np.hypot(x - 40, y - 45), np.hypot(x - 110, y - 40))
    dirt = (x % 17 < 3) & (y % 13 < 3) | (y == 80)
    picture = np.where((from_centre < 15) | dirt & (from_centre > 20), 200, 30).astype("u1")
    PIL.Image.fromarray(picture).save(tmp_path / "cells.png")

    fovea(*shlex.split(command), "--backend", backend)
    (mask,) = np.load(tmp_path / "mask.npy")
    assert (mask[from_centre < 14] == 255).all()
    assert (mask[from_centre >= 15] == 0).all()


def test_the_size_changes_between_frames(serve, backend):
    client = serve("--source", "push:", "--stage", "dilate", "--backend", backend).connect()
    client.subscribe_images()
    values = pictures.noise(40, 60)
    for frame_id, size in enumerate([3, 4, 9]):
        assert not client.set_params("dilate", size={"integer": size}).error
        client.send(push=pictures.raw_frame(values, frame_id))
        padded = np.pad(values, (size // 2, (size - 1) // 2))
        expected = sliding_window_view(padded, (size, size)).max(axis=(2, 3))
        assert np.array_equal(pictures.pixels(client.next_image()), expected)


def test_a_size_out_of_range_is_refused_with_the_range(fovea):
    _, error = fovea("run", "synthetic:eye", "--stage", "erode:size=128", status=2)
    assert "'size'" in error and "1 to 127" in error
