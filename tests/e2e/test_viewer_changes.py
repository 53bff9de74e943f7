"""What the viewer's plots and Save make of a stream that is changed while it is on show."""

import json
from pathlib import Path
from typing import Any

from browser import Browser
from monitoring import eventually
from test_viewer_editing import CTRL, press, type_over
from test_viewer_plots import plot, write_clip
from viewer_page import viewer

CONFIG = """
[api]
allow_code = true

[streams.main]
source = "clip.y4m"
fps = 5
stages = [{ type = "expr", code = "x + 1" }]
"""
STAGES = [{"type": "expr", "code": "x + 1"}, {"type": "stats"},
          {"type": "trigger", "when": "stats.mean > 0"}]
CANVAS = plot("trigger.active") + " canvas"
# The share of a plot's pixels that have the green tint of the first trigger's band.
BAND_SHARE = """((canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const isBand = (_, i) => i %% 4 === 1 && data[i] > data[i - 1] + 50 && data[i] > data[i + 1] + 50;
  return data.filter(isBand).length / (data.length / 4);
})(%s)"""


def send(daemon: Any, method: str, route: str = "", **body: Any) -> None:
    data = json.dumps(body).encode()
    assert daemon.get(f"/api/streams/main{route}", method=method, data=data).status == 200


def axis_end(browser: Browser) -> str:
    description = f"{browser.find(CANVAS)}.getAttribute('aria-description')"
    return rf"parseFloat({description}?.match(/to ([\d.]+) s/)?.[1])"


def check_frames_before_a_first_stage_are_not_blamed_on_the_link(
        browser: Browser, daemon: Any) -> None:
    browser.text(".panes figcaption", r"frame ([3-9]|\d\d)")
    send(daemon, "PATCH", stages=STAGES)
    browser.text(".csv-warning", r"Frames up to \d+: came before this page asked")


def check_a_band_ends_where_results_end(browser: Browser, daemon: Any) -> None:
    browser.evaluate("location.hash += '&plots=trigger.active'")
    share = BAND_SHARE % browser.find(CANVAS)
    browser.wait_for(f"parseInt({browser.find('.csv-size')}.innerText) > 8 && {share} > 0.3")
    send(daemon, "POST", "/playback", frame=280, paused=True)
    browser.wait_for(f"{axis_end(browser)} === 56 && {share} < 0.3")


def check_a_restart_begins_the_files_axis_again(browser: Browser, daemon: Any) -> None:
    send(daemon, "PATCH", fps=25)
    browser.wait_for(f"{axis_end(browser)} < 12")


def check_ctrl_s_saves_the_formula_being_typed(browser: Browser, daemon: Any) -> None:
    type_over(browser, "textarea[aria-label=code]", "x + 2")
    press(browser, "s", CTRL)
    eventually(lambda: "x + 2" in daemon.get_json("/api/streams/main/toml")["toml"])
    eventually(lambda: daemon.get_json("/api/streams/main/unsaved")["changes"] == [])


def test_plots_and_save_follow_changes(serve: Any, tmp_path: Path) -> None:
    write_clip(tmp_path / "clip.y4m")
    daemon = serve(config=CONFIG)
    with viewer(f"{daemon.url}/#stream=main&quality=full", tmp_path) as browser:
        check_frames_before_a_first_stage_are_not_blamed_on_the_link(browser, daemon)
        check_a_band_ends_where_results_end(browser, daemon)
        check_a_restart_begins_the_files_axis_again(browser, daemon)
        check_ctrl_s_saves_the_formula_being_typed(browser, daemon)
