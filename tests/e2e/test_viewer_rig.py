"""Adding and removing streams in the viewer, and setting up their sources and sinks."""

import numpy as np

from changes import streams
from gige_camera import write_y4m
from monitoring import eventually
from viewer_page import viewer

PICTURES = np.random.default_rng(1).integers(0, 256, (3, 48, 64))


def press(browser, label, within="dialog.rig"):
    browser.click(f'{within} button[aria-label="{label}"]')


def fill(browser, label, text, within="dialog.rig"):
    browser.enter(f'{within} input:not([type=range])[aria-label="{label}"]', text)


def submit(browser, label):
    press(browser, label)
    browser.wait_for("!document.querySelector('dialog.rig')")


def follow_advice(browser, config, within):
    """Does as the page says: puts its line into the config, and reloads that."""
    line = browser.text(f"{within} pre", ".+")[0]
    others = [old for old in config.read_text().splitlines() if old.split()[0] != line.split()[0]]
    config.write_text("\n".join([*others, line]))
    press(browser, "Reload the config", within)
    browser.wait_for(f"!document.querySelector('{within} pre')")


def test_from_an_empty_config_to_a_file_with_sinks(serve, tmp_path):
    clips = tmp_path / "clips"
    clips.mkdir()
    write_y4m(clips / "<b>mouse 1.y4m", PICTURES)
    config = tmp_path / "config0.toml"
    daemon = serve(config='[api]\nrecord_paths = ["first"]\n')

    def io():
        return daemon.get_json("/api/streams/b_mouse_1/io")

    with viewer(daemon.url, tmp_path) as browser:
        press(browser, "Add stream", ".welcome")
        press(browser, "File")
        browser.text(".source-picker pre", r"^read_paths = \[")
        config.write_text(config.read_text() + 'read_paths = ["clips"]\n')
        press(browser, "Reload the config")
        press(browser, f"{clips}/")
        press(browser, "<b>mouse 1.y4m")
        browser.click("dialog.rig summary")
        fill(browser, "fps", "5")
        submit(browser, "Add")

        press(browser, "Source settings", "aside")
        fill(browser, "speed", "0.5")
        submit(browser, "Apply")
        assert {"fps": 5, "speed": 0.5}.items() <= io()["source"]["params"].items()

        press(browser, "Add sink", "aside")
        browser.choose("dialog.rig select[aria-label=Type]", "table")
        submit(browser, "Add")
        browser.text(".sink[aria-label=table]", r"writing.*first\/b_mouse_1-\d.*\.csv")

        press(browser, "Add sink", "aside")
        browser.choose("dialog.rig select[aria-label=Type]", "recording")
        fill(browser, "path", "second")
        press(browser, "Add")
        browser.text("dialog.rig pre", r'^record_paths = \[".*first", "second"\]$')
        follow_advice(browser, config, "dialog.rig")
        submit(browser, "Add")
        browser.text(".sink[aria-label=recording]", r"writing.*second\/.*\.mcap")

        press(browser, "Edit table", "aside")
        fill(browser, "rotate_s", "-1")
        press(browser, "Apply")
        browser.text("dialog.rig .limit-notice", "rotate_s")
        fill(browser, "rotate_s", "60")
        submit(browser, "Apply")
        press(browser, "Remove recording", "aside")
        submit(browser, "Remove")
        [sink] = io()["sinks"]
        assert sink["type"] == "table" and sink["params"]["rotate_s"] == 60
        browser.click("[aria-label=Undo]:enabled")
        browser.find(".sink[aria-label=recording]")

        browser.click(".brand")
        press(browser, "Add stream", ".grid-bar")
        press(browser, "Simulated")
        press(browser, "push:")
        fill(browser, "Name", "b_mouse_1")
        press(browser, "Add")
        browser.text("dialog.rig .limit-notice", "already")
        press(browser, "Address")
        fill(browser, "Address", ' "synthetic:bars?width=64&height=48&fps=5" ')
        fill(browser, "Name", "typed")
        submit(browser, "Add")
        press(browser, "Remove stream", "aside")
        assert streams(daemon)["typed"]["source"].startswith("synthetic:bars")
        submit(browser, "Remove")
        assert list(streams(daemon)) == ["b_mouse_1"]


def test_a_detected_camera_gets_sliders_with_its_own_ranges(gige_camera, serve, tmp_path):
    gige_camera(write_y4m(tmp_path / "clip.y4m", PICTURES))
    daemon = serve(config='[api]\nread_paths = ["/dev/video0"]\n')

    def cameras_exposure():
        return daemon.get_json("/api/streams/camera/io")["source"]["ranges"]["exposure_ms"]

    with viewer(daemon.url, tmp_path) as browser:
        press(browser, "Add stream", ".welcome")
        press(browser, "Search for cameras")
        follow_advice(browser, tmp_path / "config0.toml", "dialog.rig")
        browser.click("dialog.rig .choices button")
        browser.click("dialog.rig summary")
        fill(browser, "fps", "5")
        submit(browser, "Add")

        source = "[aria-label=Source]"
        low, high = map(float, browser.text(source, r"allows ([\d.]+) to ([\d.]+)\.")[1:])
        exposure = cameras_exposure()
        assert (low, high) == (exposure["min"], exposure["max"])
        field = browser.find(f"{source} [type=number][aria-label=exposure_ms]")
        browser.wait_for(f"{field}.valueAsNumber === {exposure['value']}")

        fill(browser, "exposure_ms", "2.5", source)
        eventually(lambda: cameras_exposure()["value"] == 2.5)
        browser.click("[aria-label=Undo]:enabled")
        eventually(lambda: cameras_exposure()["value"] == exposure["value"])
        fill(browser, "gain", "1000", source)
        browser.text(source, "gain.*1000")
        assert streams(daemon)["camera"]["restarts"] == 0
        assert daemon.get_json("/api/streams/camera/io")["source"]["params"]["gain"] == -1
