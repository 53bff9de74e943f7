"""The viewer's plots of a `stats` stage, and its controls for user code."""

import csv
import io
import json

import numpy as np
import pytest
from PIL import Image

from protocol import pb
from viewer_page import copied_toml, downloaded, viewer

# How many pixels of the histogram's canvas have the red and the blue of its lamps.
LAMPS = """(() => {
  const canvas = document.querySelector("canvas[aria-label=Histogram]");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const tints = Array.from({ length: data.length / 4 }, (_, i) => data[4 * i] - data[4 * i + 2]);
  return `red ${tints.some((tint) => tint > 120)}, blue ${tints.some((tint) => tint < -120)}`;
})()"""

KERNEL = """PARAM_FLOAT(gain, 1, 0, 4, "A factor.")
KERNEL(32, 8) void process(FRAME_ARGUMENTS) {
  write_sample(global_x(), global_y(), 0, params.gain * read_sample(global_x(), global_y(), 0));
}
"""
CODE_CONFIG = """
[server]
tokens_file = "tokens"

[api]
allow_code = %s

[streams.main]
source = "synthetic:bars?width=64&height=48&fps=10&format=gray8"
stages = [{ type = "expr", code = "x + offset", offset = 0 }, { type = "kernel", file = "mine.cl" }]
"""
EXPORT_CONFIG = f"""
[streams.main]
source = "synthetic:bars?width=64&height=48&fps=10&format=gray8"

[[streams.main.stages]]
type = "expr"
code = "part = x / flat * level;\\n on ? part + huge * tiny : zero"
flat = "flat.png"
level = 200
level_range = [0, 1e19]
huge = 1e20
tiny = 1e-20
zero = 0
on = false
"größe" = 2
output = "gray8"

[[streams.main.stages]]
type = "expr"
input = "source"
code = "x - expr"

[[streams.main.stages]]
type = "kernel"
file = "mine.cl"
gain = 2.5

[[streams.main.stages]]
type = "kernel"
code = '''{KERNEL}'''
"""
VIEW, CONTROL = "view-0123456789abcdef", "control-0123456789abcdef"
FORMULA = "[aria-label=expr] textarea"


def test_a_user_can_focus_and_expose(serve, tmp_path):
    daemon = serve("--source", "push:", "--stage", "stats:white=4095")
    client = daemon.connect()
    stripes = np.indices((20, 40))[1] % 2

    def show(image, selector, pattern):
        """Pushes until the page shows it, since results may be thinned."""
        for _ in range(300):
            client.send(push=pb.Image(stream="main", format=pb.PIXEL_FORMAT_GRAY16, width=40,
                                      height=20, data=image.astype("<u2").tobytes()))
            client.next("result")
            browser.evaluate("new Promise((resolve) => setTimeout(resolve, 100))")
            if pattern in browser.evaluate(f"{browser.find(selector)}.innerText"):
                return
        pytest.fail(f"{selector} never had '{pattern}'")

    with viewer(f"{daemon.url}/#stream=main", tmp_path) as browser:
        # Stripes that differ by d have a Laplacian of 2d.
        show(1000 + 10 * stripes, "section[aria-label=Focus]", "peak 400, now at 100%")
        browser.text("section[aria-label=Levels]", "min 1,000.*max 1,010.*mean 1,005")
        browser.wait_for(f"{LAMPS} === 'red false, blue false'")
        show(1000 + 5 * stripes, "section[aria-label=Focus]", "peak 400, now at 25%")
        browser.click("[aria-label='Reset peak']")
        show(1000 + 5 * stripes, "section[aria-label=Focus]", "peak 100, now at 100%")

        show(4000 + 95 * stripes, "section[aria-label=Histogram]", "clipped white 50%")
        browser.wait_for(f"{LAMPS} === 'red true, blue false'")
        show(0 * stripes, "section[aria-label=Histogram]", "clipped black 100%")
        browser.wait_for(f"{LAMPS} === 'red false, blue true'")

        browser.click("[aria-label='Download CSV']")
        rows = csv.DictReader(io.StringIO(downloaded(tmp_path, "*.csv").read_text()))
        assert {"100", "0"} < {row["stats_focus"] for row in rows}


@pytest.fixture(name="serve_code")
def serve_code_fixture(serve, fovea, tmp_path):
    if "opencl:0" not in fovea("devices")[0]:
        pytest.skip("`fovea devices` lists no opencl device")
    (tmp_path / "tokens").write_text(f"view {VIEW}\ncontrol {CONTROL}\n")
    (tmp_path / "mine.cl").write_text(KERNEL)
    return lambda allow_code: serve("--backend", "opencl",
                                    config=CODE_CONFIG % json.dumps(allow_code))


def param_becomes(client, stage, name, **value):
    client.stream_info("main", lambda info: any(
        each.name == stage and each.params.get(name) == pb.Value(**value) for each in info.stages))


def check_declared_parameters(browser, client):
    browser.find("[aria-label=offset][type=range][hidden]")
    browser.enter("[aria-label=offset][type=number]", "7.5")
    param_becomes(client, "expr", "offset", number=7.5)
    browser.drag("[aria-label=gain][type=range]", dx=200)
    param_becomes(client, "kernel", "gain", number=4)


def check_the_export(browser, fovea, folder):
    toml = copied_toml(browser)
    assert "gain = 4" in toml
    assert 'code = "x + offset", offset = 7.5' in toml
    assert "mine.cl" in toml and toml.count("code =") == 1
    (folder / "copied.toml").write_text(toml)
    fovea("check", "copied.toml")


def check_a_saved_file(browser, folder):
    (folder / "mine.cl").write_text(KERNEL.replace("params.gain", "params.gian"))
    browser.text(".status .reason", r"mine\.cl:3.*gian")
    (folder / "mine.cl").write_text(KERNEL.replace("gain", "factor"))
    browser.find("[aria-label=factor][type=range]")
    browser.wait_for("!document.querySelector('[aria-label=gain]')")
    code = browser.find("[aria-label=kernel] [aria-label=code]:read-only")
    assert "params.factor" in browser.evaluate(f"{code}.value")


def check_editing_a_formula(browser, client):
    browser.find(f"{FORMULA}:read-write")
    browser.enter(FORMULA, "x + ofset")
    browser.click("[aria-label=expr] [aria-label=Apply]")
    browser.text("[aria-label=expr] .refusal.listing", r"x \+ ofset$")
    assert browser.evaluate(f"{browser.find('.listing mark')}.nextSibling.data") == "fset"
    assert "monospace" in browser.evaluate(
        f"getComputedStyle({browser.find('.listing')}).fontFamily")
    assert browser.evaluate(f"{browser.find(FORMULA)}.value") == "x + ofset"
    browser.enter(FORMULA, "offset - x")
    browser.click("[aria-label=expr] [aria-label=Apply]")
    param_becomes(client, "expr", "code", text="offset - x")
    browser.wait_for("!document.querySelector('.refusal.listing')")

    browser.enter(FORMULA, "x * steepness")
    browser.click("[aria-label=expr] [aria-label=Apply]")
    browser.click("[aria-label='Add steepness = 1 and apply']")
    param_becomes(client, "expr", "code", text="x * steepness")
    browser.find("[aria-label=steepness][type=number]")


def check_unapplied_code_stays(browser, client):
    browser.enter(FORMULA, "x + unfinished")
    stages = client.stream_info("main", lambda info: info.stages).stages
    assert not client.request(set_stages=pb.SetStages(
        stream="main", stages=[*stages, pb.Stage(type="gray")])).error
    browser.find("section[aria-label=gray]")
    browser.evaluate(f"location.hash += '&token={VIEW}'")
    browser.find(f"{FORMULA}:disabled")
    browser.evaluate(f"location.hash += '&token={CONTROL}'")
    assert browser.evaluate(f"{browser.find(f'{FORMULA}:read-write')}.value") == "x + unfinished"


def test_user_code_is_shown_and_its_parameters_can_be_changed(serve_code, fovea, tmp_path):
    daemon = serve_code(allow_code=False)
    with viewer(f"{daemon.url}/#stream=main&token={CONTROL}", tmp_path) as browser:
        check_declared_parameters(browser, daemon.connect(token=VIEW))
        assert browser.evaluate(f"{browser.find(f'{FORMULA}:read-only')}.value") == "x + offset"
        assert "Apply" not in browser.evaluate("document.body.innerText")
        browser.choose("[aria-label='Type of stage']", "kernel")
        browser.click("[aria-label=Add]")
        browser.text("footer .refusal:not(:empty)", "allow_code = true")
        check_the_export(browser, fovea, tmp_path)
        check_a_saved_file(browser, tmp_path)


@pytest.mark.usefixtures("serve_code")
def test_exported_code_stages_mean_the_same_in_another_folder(serve, fovea, tmp_path):
    Image.new("L", (64, 48), 200).save(tmp_path / "flat.png")
    first = serve("--backend", "opencl", config=EXPORT_CONFIG)
    with viewer(f"{first.url}/#stream=main", tmp_path) as browser:
        toml = copied_toml(browser)
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/copied.toml").write_text(toml)
    fovea("check", "elsewhere/copied.toml")
    second = serve(tmp_path / "elsewhere/copied.toml", "--backend", "opencl")
    stages = [daemon.connect().stream_info("main", lambda info: info.outputs).stages
              for daemon in (first, second)]
    assert len(stages[0]) == 4
    assert stages[0] == stages[1]


def test_the_control_role_edits_code_if_the_config_allows_it(serve_code, tmp_path):
    daemon = serve_code(allow_code=True)
    with viewer(f"{daemon.url}/#stream=main&token={VIEW}", tmp_path) as browser:
        browser.find("[role=note]:not([hidden])")
        browser.find(f"{FORMULA}:read-only")
        browser.evaluate(f"location.hash += '&token={CONTROL}'")
        check_editing_a_formula(browser, daemon.connect(token=VIEW))
        check_unapplied_code_stays(browser, daemon.connect(token=CONTROL))
        browser.find("[aria-label=kernel] [aria-label=code]:read-only")

        browser.choose("[aria-label='Type of stage']", "kernel")
        browser.click("[aria-label=Add]")
        browser.find("[aria-label=kernel_2] [aria-label=code]:read-write")
        browser.find("[aria-label=kernel_2] [aria-label=gain][type=range]")
