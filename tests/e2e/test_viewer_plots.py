"""The viewer's plots: choosing and reading them, and what their CSV holds or says that it lacks."""

import csv
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from browser import Browser
from protocol import pb
from viewer_link import SlowLink
from viewer_page import downloaded, viewer

WIDTH, HEIGHT, FRAMES = 96, 48, 284
REGIONS = ", ".join(f'{name} = "rect({12 * i}, 0, 12, 48)"' for i, name in enumerate("abcdefgh"))
CONFIG = f"""
[streams.once]
source = "clip.y4m"
loop = false
speed = 10
wait_for_client = true
stages = [
  {{ type = "threshold" }},
  {{ type = "blobs" }},
  {{ type = "regions", input = "source", {REGIONS} }},
  {{ type = "calc", height = "blobs.y" }},
  {{ type = "trigger", name = "low", when = "calc.height > 20" }},
]

[streams.loop]
source = "clip.y4m"
speed = 10
stages = ["stats:bins=4"]

[streams.stars]
source = "nbody:?bodies=200&fps=10"

[streams.pushed]
source = "push:"
stages = ["stats:bins=4"]
"""
SPOTS = """
[streams.main]
source = "synthetic:spots?width=160&height=120&count=30&fps=30"
stages = ["spots"]
"""


def write_clip(path: Path) -> None:
    """25 frames a second of two squares, which move down by a pixel each second."""
    with open(path, "wb") as video:
        video.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 Ip A1:1 Cmono\n".encode())
        for frame in range(FRAMES):
            image = np.zeros((HEIGHT, WIDTH), "u1")
            top = 13 + frame // 25
            image[top:top + 5, 14:19] = image[top:top + 5, 86:91] = 240
            video.write(b"FRAME\n" + image.tobytes())


def plot(title: str) -> str:
    return f"section.plot[aria-label='{title}']"


def add_plot(browser: Browser, column: str, rows: str = "") -> None:
    browser.click("[aria-label='Add plot']")
    browser.choose("[aria-label='Column to plot']", column)
    if rows:
        browser.enter("[aria-label='Rows to plot']", rows)
    browser.click("[aria-label='Plot this column']")


def saved_frames(browser: Browser, folder: Path, stream: str) -> list[int]:
    browser.click("[aria-label='Download CSV']")
    with open(downloaded(folder, f"{stream}-results.csv")) as file:
        return sorted({int(row["frame_id"]) for row in csv.DictReader(file)})


def check_a_finished_file_is_whole(browser: Browser, folder: Path) -> None:
    browser.text(".csv-size", f"^{FRAMES} frames, complete")
    assert saved_frames(browser, folder, "once") == list(range(FRAMES))
    assert not browser.evaluate("document.querySelector('.csv-warning').innerText")
    axis = browser.find(plot("height") + " canvas") + ".getAttribute('aria-description')"
    assert browser.evaluate(axis) == "time in file, 0.000 s to 11.320 s"
    browser.text(plot("Mean level"), r"a 0.*b 10\.4.*g 0.*h 10\.4")


def check_the_cursor_reads_all_plots(browser: Browser) -> None:
    browser.text(plot("height"), "height 26.*low on")
    browser.evaluate(browser.find(plot("height") + " canvas") + ".focus()")
    browser.press("Home")
    browser.press("ArrowRight")
    assert "low on" not in browser.text(plot("height"), r"at 0\.040 s\s+height 15.*")[0]
    browser.text(plot("blobs"), r"at 0\.040 s\s+found 2\s+trial <b>3")
    x, y = browser.middle(plot("height") + " canvas")
    browser.mouse("mouseMoved", x + 40, y)
    seconds, height = browser.text(plot("height"), r"at ([6-9])\.\d+ s\s+height (\d+)\s+low on")[1:]
    assert int(height) == 15 + int(seconds)
    browser.press("Escape")
    browser.text(plot("height"), r"height 26")
    browser.text(".markers", r"0\.000 s trial <b>3")


def check_plots_are_chosen_in_the_url(browser: Browser) -> None:
    add_plot(browser, "blobs.x")
    browser.text(plot("blobs.x"), "#1 16.*#2 88")
    add_plot(browser, "blobs.area", "#2, 9")
    browser.text(plot("blobs.area of 2, 9"), "#2 25.*#9 –")
    add_plot(browser, "regions.mean", "h")
    browser.text(plot("regions.mean of h"), r"h 10\.4")
    for title in "blobs.x", "Drops":
        browser.click(f"[aria-label='Remove plot {title}']")
    titles = "[...document.querySelectorAll('.plot')].map((plot) => plot.ariaLabel)"
    chosen = browser.evaluate(titles)
    assert not {"blobs.x", "Drops"} & set(chosen)
    browser.reload()
    browser.text(".csv-warning", "284 frames \\(0–283\\): came before.*table sink")
    assert browser.evaluate(titles)[:2] == chosen[:2] and "Drops" not in browser.evaluate(titles)
    browser.click("[aria-label='Reset plots']")
    browser.find(plot("Drops"))


def check_plots_follow_seeks(browser: Browser, daemon: Any) -> None:
    """The page has missed the whole file, and gets single frames of it."""
    for frame, height in (250, 25), (30, 16), (31, 16):
        request = json.dumps({"frame": frame}).encode()
        assert daemon.get("/api/streams/once/playback", data=request).status == 200
        browser.text(plot("height"), f"height {height}")
    browser.text(".csv-warning", r"248 frames \(0–29, 32–249\): came before")
    axis = browser.find(plot("height") + " canvas") + ".getAttribute('aria-description')"
    assert browser.evaluate(axis) == "time in file, 1.200 s to 10.000 s"


def check_a_pause_holds_the_plots(browser: Browser, daemon: Any) -> None:
    size = f"parseInt({browser.find('.csv-size')}.innerText)"
    browser.press("k")
    browser.find("[aria-label=Resume]")
    client = daemon.connect()
    client.subscribe_results("stars")
    seen = []
    for _ in range(10):
        client.next("result")
        seen.append(browser.evaluate(size))
    assert len(set(seen)) == 1
    browser.press("k")
    browser.wait_for(f"{size} >= {seen[0] + 10}")


def check_a_loop_stays_on_the_files_axis(browser: Browser) -> None:
    browser.evaluate("location.hash = 'stream=loop&quality=full&plots=stats.nothing'")
    browser.text(plot("stats.nothing"), "no such column")
    browser.wait_for(f"parseInt({browser.find('.csv-size')}.innerText) > {FRAMES + 50}")
    axis = browser.find(plot("Levels") + " canvas") + ".getAttribute('aria-description')"
    assert browser.evaluate(axis) == "time in file, 0.000 s to 11.320 s"


def check_a_hidden_tab_misses_nothing(browser: Browser, daemon: Any) -> None:
    browser.evaluate("location.hash = 'stream=pushed&span=all&quality=full'")
    browser.find(plot("Histogram"))
    browser.evaluate("Object.defineProperty(document, 'hidden', {value: true, configurable: true})")
    # Once the daemon has this change, it has the page's subscription too.
    browser.enter("[type=number][aria-label=bins]", "8")
    daemon.connect().stream_info("pushed", lambda info: info.revision > 1)
    client = daemon.connect()
    for frame in range(40):
        client.send(push=pb.Image(stream="pushed", frame_id=frame + 7, width=8, height=8,
                                  format=pb.PIXEL_FORMAT_GRAY8, data=bytes(64)))
        client.next("result")
    browser.evaluate("delete document.hidden")
    browser.text(".csv-size", "^40 frames, complete")


def check_energy_needs_no_view_of_the_bodies(browser: Browser) -> None:
    browser.evaluate("location.hash = 'stream=stars&output=source&span=all&quality=full'")
    browser.text(plot("Energy drift"), r"since opened -?0?\.?0*[1-9]")


def test_plots_are_chosen_read_and_saved(serve: Any, tmp_path: Path) -> None:
    write_clip(tmp_path / "clip.y4m")
    daemon = serve(config=CONFIG)
    marker = json.dumps({"text": "trial <b>3"}).encode()
    assert daemon.get("/api/streams/once/markers", data=marker).status == 200
    with viewer(f"{daemon.url}/#stream=once&quality=full", tmp_path) as browser:
        check_a_finished_file_is_whole(browser, tmp_path)
        check_the_cursor_reads_all_plots(browser)
        check_plots_are_chosen_in_the_url(browser)
        check_plots_follow_seeks(browser, daemon)
        check_a_loop_stays_on_the_files_axis(browser)
        check_energy_needs_no_view_of_the_bodies(browser)
        check_a_pause_holds_the_plots(browser, daemon)
        check_a_hidden_tab_misses_nothing(browser, daemon)


def test_a_csv_names_each_frame_that_it_lacks(serve: Any, tmp_path: Path) -> None:
    daemon = serve(config=SPOTS)
    with SlowLink(daemon.port, 1000) as link, viewer(
            f"{link.url}/#stream=main&span=120", tmp_path) as browser:
        browser.text(".csv-warning", r"\d+ frames \(.*left out, since the link.*table sink")
        browser.evaluate("location.hash += '&quality=full'")
        link.kbit = 100_000
        size = f"parseInt({browser.find('.csv-size')}.innerText)"
        browser.wait_for(f"{size} > {browser.evaluate(size) + 20}")
        link.cut()
        browser.text(".csv-warning", r"\d+ frames \([^)]*\): came while the connection was down")
        frames = saved_frames(browser, tmp_path, "main")
        browser.text(".csv-report", f"holds {len(frames)} frames. It lacks")
        note = downloaded(tmp_path, "main-missing.txt").read_text()
    named: set[int] = set()
    for ranges in re.findall(r"frames? \((.*?)\)", note):
        for first, last in re.findall(r"(\d+)(?:–(\d+))?", ranges):
            named.update(range(int(first), int(last or first) + 1))
    assert named == set(range(frames[0], frames[-1])) - set(frames)
    assert "table sink" in note
