"""`fft_filter` and `spectrum` against NumPy, through the program."""

import io
import re
import shlex

import numpy as np
import PIL.Image
import pytest

from protocol import ROOT

# More than a stream has lanes.
FRAMES = 4
WHITE = {"uint8": 255, "uint16": 65535, "float32": 1}


def save_stack(path, frames):
    first, *rest = (PIL.Image.fromarray(frame) for frame in frames)
    first.save(path, save_all=True, append_images=rest)


def noise(width, height, sample):
    frames = np.random.default_rng(width).random((FRAMES, height, width)) * WHITE[sample]
    return frames.astype(sample)


def blurred(frames, sigma):
    down, across = (np.fft.fftfreq(side) for side in frames.shape[-2:])
    response = np.exp(-2 * np.pi ** 2 * sigma ** 2 * (down[:, None] ** 2 + across ** 2))
    return np.fft.ifft2(np.fft.fft2(frames.astype(float)) * response).real


def amplitudes(frames):
    return np.abs(np.fft.fftshift(np.fft.fft2(frames.astype(float)), axes=(-2, -1)))


@pytest.fixture
def apply(fovea, backend, tmp_path):
    def run(stage, frames):
        save_stack(tmp_path / "in.tif", frames)
        fovea("run", "in.tif", "--stage", stage, "--backend", backend, "--output", "out.npy")
        output = np.load(tmp_path / "out.npy")
        assert (output.dtype, output.shape) == (np.float32, frames.shape[:3])
        return output

    return run


@pytest.mark.parametrize("width, height, sample, settings, expected", [
    (1, 1, "uint8", "", lambda x: x),
    (1, 37, "uint8", ":kind=highpass,sigma=0.5", lambda x: x - blurred(x, 0.5)),
    (64, 32, "uint16", ":sigma=0.3", lambda x: blurred(x, 0.3)),
    (97, 53, "uint8", ":kind=bandpass,sigma=1.5", lambda x: blurred(x, 1.5) - blurred(x, 3)),
    (301, 203, "float32", ":kind=bandpass,outer_sigma=90",
     lambda x: blurred(x, 2) - blurred(x, 90)),
])
def test_a_filter_matches_numpy(apply, width, height, sample, settings, expected):
    frames = noise(width, height, sample)
    error = apply("fft_filter" + settings, frames) - expected(frames)
    assert np.abs(error).max() < 5e-6 * WHITE[sample]


@pytest.mark.parametrize("width, height, sample", [
    (1, 1, "uint8"), (64, 32, "float32"), (97, 53, "uint16"), (301, 203, "uint8")])
def test_a_spectrum_matches_numpy(apply, width, height, sample):
    frames = noise(width, height, sample)
    expected = amplitudes(frames)
    # Rounding adds a little to every amplitude, and the logarithm magnifies that in the weak ones.
    # The strongest, at the centre, leaks into the axes by up to its own last bit.
    slack = 2e-6 * WHITE[sample] * np.sqrt(width * height) + 1e-5 * expected
    slack[:, height // 2] += np.finfo("float32").eps * expected.max()
    slack[:, :, width // 2] += np.finfo("float32").eps * expected.max()
    output = apply("spectrum", frames)
    assert (output >= np.log1p(np.maximum(expected - slack, 0) ** 2)).all()
    assert (output <= np.log1p((expected + slack) ** 2)).all()


def test_a_flat_frame_has_only_its_centre(apply):
    [output] = apply("spectrum", np.full((1, 53, 97), 60000, "uint16"))
    assert np.argwhere(output).tolist() == [[26, 48]]


def test_colour_is_read_as_grey(apply):
    frames = np.random.default_rng(1).integers(0, 256, (1, 32, 64, 3), "uint8")
    expected = blurred(frames @ [0.299, 0.587, 0.114], 0.3)
    assert np.abs(apply("fft_filter:sigma=0.3", frames) - expected).max() < 0.6


def test_white_is_the_centre_of_a_white_frames_spectrum(fovea, tmp_path):
    save_stack(tmp_path / "in.tif", [np.full((9, 17), level, "uint8") for level in (255, 1)])
    fovea("run", "in.tif", "--stage", "spectrum", "--stage", "rgb", "--output", "out.npy")
    dim = round(255 * np.log1p((9 * 17) ** 2) / np.log1p((255 * 9 * 17) ** 2))
    assert np.load(tmp_path / "out.npy")[:, 4, 8, 0].tolist() == [255, dim]


def test_a_band_must_have_width(fovea):
    _, errors = fovea("run", "synthetic:eye", "--stage",
                      "fft_filter:kind=bandpass,sigma=5,outer_sigma=3", status=2)
    assert "outer_sigma (3) must be greater than sigma (5)" in errors


def test_a_snapshot_of_a_spectrum_is_neither_black_nor_white(serve):
    daemon = serve("--source", "synthetic:eye", "--stage", "spectrum")
    with daemon.get("/streams/main/snapshot.jpg?stage=spectrum") as response:
        picture = np.asarray(PIL.Image.open(io.BytesIO(response.read())).convert("L"))
    height, width = picture.shape
    assert 40 < np.median(picture) < 160
    assert picture[height // 2, width // 2] > 200


def test_the_examples_in_the_manual(fovea, tmp_path):
    frames = noise(120, 90, "uint8") // 4 + (64 * (np.arange(120) % 8 < 4)).astype("uint8")
    save_stack(tmp_path / "cells.tif", frames)
    page = (ROOT / "docs/reference/frequency.md").read_text()
    for line in re.findall(r"^    fovea (.*)", page, re.M):
        fovea(*shlex.split(line))

    flat = np.load(tmp_path / "flat.npy")
    assert np.abs(flat - (blurred(frames, 1) - blurred(frames, 20))).max() < 1e-3
    picture = np.asarray(PIL.Image.open(tmp_path / "spectra/000.png"))
    levels = np.log1p(amplitudes(frames[0]) ** 2)
    assert np.abs(picture - 255 * (levels - levels.min()) / np.ptp(levels)).max() < 1
    assert sorted(np.argsort(picture[45])[-3:]) == [60 - 120 // 8, 60, 60 + 120 // 8]
