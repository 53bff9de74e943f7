"""The viewer draws, plots and saves results as the daemon declares them."""

import csv
import io

import numpy as np
import pytest
from PIL import Image

from viewer_page import also_in_firefox, downloaded, moving_pictures, viewer

WIDTH, HEIGHT = 320, 120
EYES = """{ type = "pupil", name = "left", roi_width = 160, track = false },
  { type = "pupil", name = "right", roi_x = 160, track = false },"""
SPOTS = """{ type = "spots", name = "dark", polarity = "dark", track = false },
  { type = "spots", name = "bright", polarity = "bright", radius_max = 4, track = false },"""
CONFIG = """
[streams.main]
source = "stills"
loop = true
fps = 10
stages = [%s]
"""
# They differ between two runs, and between two turns of the loop.
TIMING = {"frame_id", "capture_time_ns", "ready_time_ns", "publish_time_ns", "media_time_ns"}

# The middle of the pupils' green in each half of a canvas, as shares of its width.
PUPILS = """(() => {
  const canvas = document.querySelector("canvas[aria-label='main: source']");
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const halves = [[], []];
  for (let i = 0; i < data.length / 4; i++) {
    const x = (i % width) / width;
    if (data[4 * i + 1] - Math.max(data[4 * i], data[4 * i + 2]) > 100) halves[2 * x | 0].push(x);
  }
  return halves.every((xs) => xs.length) && halves.map(
    (xs) => (Math.min(...xs) + Math.max(...xs)) / 2);
})()"""


def scene(shift=0):
    """Two dark discs, and three small bright spots below them."""
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    image = 150 + np.random.default_rng(shift).normal(0, 2, (HEIGHT, WIDTH))
    for centre, radius in (80, 12), (240, 15):
        image[np.hypot(x - centre, y - 45 - shift) < radius] -= 120
    for centre in 30, 150, 290:
        image += 90 * np.exp(-((x - centre) ** 2 + (y - 100) ** 2) / 4)
    return image


@pytest.fixture
def stills(tmp_path):
    (tmp_path / "stills").mkdir()
    for shift in range(3):
        Image.fromarray(scene(shift).astype("u1")).save(tmp_path / f"stills/{shift}.png")


def lines_by_still(text):
    """The header, and the lines of each still's first frame, without the cells that may differ."""
    header, *lines = text.splitlines()
    names = next(csv.reader([header]))
    stills, frames = {}, {}
    for line, row in zip(lines, csv.DictReader(io.StringIO(text)), strict=True):
        if frames.setdefault(row["frame_name"], row["frame_id"]) == row["frame_id"]:
            cells = [row[name] for name in names if name not in TIMING | {"run_id", "input"}]
            stills.setdefault(row["frame_name"], []).append((cells, line.count('"')))
    return header, stills


@also_in_firefox
def test_the_csv_is_the_daemons(serve, fovea, tmp_path):
    (tmp_path / "stills").mkdir()
    scales = {"=1+1": 1, " -2;x": 1e-9, "'a\"b\",c": 1e17, "@nan": np.nan, "zero": -0.0}
    for name, scale in scales.items():
        Image.fromarray((scene() * scale).astype("f4")).save(tmp_path / f"stills/{name}.tif")
    fovea("run", "stills", "--results", "daemon.csv", *(f"--stage={stage}" for stage in [
        "pupil:name=left,roi_width=160,track=false", "pupil:name=right,roi_x=160,track=false",
        "spots:name=dark,polarity=dark,track=false",
        "spots:name=bright,polarity=bright,radius_max=4,track=false",
        "stats:bins=4", "radial_symmetry"]))
    header, expected = lines_by_still((tmp_path / "daemon.csv").read_text())
    cells = {cell for lines in expected.values() for line, _ in lines for cell in line}
    assert {"'=1+1.tif", "' -2;x.tif", "nan", "", "false"} < cells
    assert any("e-0" in cell for cell in cells) and any("e+1" in cell for cell in cells)

    daemon = serve(config=CONFIG % f'{EYES}{SPOTS} "stats:bins=4", "radial_symmetry"')
    with viewer(f"{daemon.url}/#stream=main&span=120&quality=full", tmp_path) as browser:
        for name in 2 * ["=1", "@nan", "zero", " -2", "'a"]:
            browser.text("figcaption", name)
        browser.click("[aria-label='Download CSV']")
        text = downloaded(tmp_path, "main-results.csv").read_text()
    assert lines_by_still(text) == (header, expected)
    client = daemon.connect()
    source = client.stream_info("main", lambda info: info.outputs).source
    client.subscribe_results()
    assert {(row["input"], row["run_id"]) for row in csv.DictReader(io.StringIO(text))} == {
        (source, str(client.next("result").run_id))}


@pytest.mark.usefixtures("stills")
def test_two_pupils_show_plot_and_take_regions_under_their_own_names(serve, tmp_path):
    daemon = serve(config=CONFIG % EYES)
    with viewer(f"{daemon.url}/#stream=main&quality=full", tmp_path) as browser:
        browser.text("figcaption", r"left (79|80)\.\d, \d.* right (239|240)\.\d, \d")
        assert browser.wait_for(PUPILS) == pytest.approx([0.25, 0.75], abs=0.02)
        browser.text("section[aria-label='left: Pupil size']", r"diameter 2[34]")
        browser.text("section[aria-label='right: Pupil size']", r"diameter (29|30)")

        browser.click(".strip a[data-output=right]")
        moving_pictures(browser, "main: right")
        browser.press("r")
        browser.drag(".panes canvas", 100, 40)
        info = daemon.connect().stream_info("main", lambda info: info.revision > 1)
        assert [stage.params["roi_height"].integer > 0 for stage in info.stages] == [False, True]


@pytest.mark.usefixtures("stills")
def test_two_spots_stages_are_counted_apart_and_not_drawn_on_a_spectrum(serve, tmp_path):
    daemon = serve(config=CONFIG % f'{SPOTS} "spectrum", "gaussian", "overlay:input=source"')
    marks = "document.querySelector('[aria-label=Marks]')"
    with viewer(f"{daemon.url}/#stream=main&map=gray&quality=full", tmp_path) as browser:
        browser.text("figcaption", "dark: 2 · bright: 3")
        browser.text("section[aria-label=dark]", "found 2")
        browser.text("section[aria-label=bright]", "found 3")
        assert all(picture["colored"] for picture in moving_pictures(browser, "main: source"))
        assert not browser.evaluate(f"{marks}.hidden")
        for output in "spectrum", "gaussian":
            browser.click(f".strip a[data-output={output}]")
            pictures = moving_pictures(browser, f"main: {output}")
            assert not any(picture["colored"] for picture in pictures)
            assert browser.evaluate(f"{marks}.hidden")
        browser.click(".strip a[data-output=overlay]")
        moving_pictures(browser, "main: overlay")
        assert browser.evaluate(f"{marks}.hidden")


def test_derived_columns_are_plotted_edited_and_saved(serve, stills, tmp_path):
    daemon = serve(config=CONFIG % (EYES + """
      { type = "calc", apart_px = "right.x - left.x", never = "missing" },
      { type = "trigger", when = "calc.apart_px > 100" }"""))
    with viewer(f"{daemon.url}/#stream=main", tmp_path) as browser:
        browser.text("section[aria-label=apart_px]", "1[56]")
        browser.text("section[aria-label=Trigger]", "active")
        browser.enter("[aria-label=trigger] [aria-label=when]", "calc.apart > 1")
        browser.text("section[aria-label=trigger]", "did you mean 'apart_px'")
        browser.click("[aria-label='Download CSV']")
        rows = csv.DictReader(io.StringIO(downloaded(tmp_path, "*.csv").read_text()))
        assert {(row["calc_never"], row["trigger_active"]) for row in rows} == {("", "true")}
