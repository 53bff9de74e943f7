"""Editing a stream in the viewer: Save, Undo, new stages, and other clients' changes meanwhile."""

import json

from protocol import pb
from viewer_page import viewer

CONFIG = """
[server]
tokens_file = "tokens"

[streams.main]
source = "synthetic:eye?width=160&height=120&fps=2"
stages = ["gaussian", { type = "pupil", radius_min = 8 }]
record = { path = "recordings", start = false }
"""
TOKEN, OTHER = "first-0123456789abcdef", "other-0123456789abcdef"
SIGMA = "[aria-label=sigma][type=number]"
CTRL, SHIFT = 2, 8
# What a view token may use: none of it changes anything on the daemon.
ENABLED = """[...document.querySelectorAll(":is(aside, .toolbar) :is(button, input, select)")]
  .filter((control) => control.matches(":enabled") && control.offsetWidth)
  .filter((control) => control.closest("aside") || /Region|Record/.test(control.ariaLabel))
  .map((control) => control.ariaLabel)"""


def press(browser, key, modifiers=0, **more):
    for event in ("keyDown", "keyUp"):
        browser.call("Input.dispatchKeyEvent", type=event, key=key, modifiers=modifiers, **more)


def press_enter(browser):
    press(browser, "Enter", text="\r", windowsVirtualKeyCode=13)


def type_over(browser, selector, text):
    browser.evaluate(f"{browser.find(selector)}.focus(); document.activeElement.select()")
    browser.call("Input.insertText", text=text)


def shows(browser, selector, value):
    browser.wait_for(f"{browser.find(selector)}.value === '{value}'")


def stages_become(browser, *names):
    listed = "[...document.querySelectorAll('section.stage:has(h3 ~ .bare)')].map(s => s.ariaLabel)"
    browser.wait_for(f"{listed}.join() === '{','.join(names)}'")


def param(daemon, stage, name):
    stages = daemon.get_json("/api/streams/main", OTHER)["stages"]
    value = next(each for each in stages if each["name"] == stage)["params"].get(name)
    return value and next(iter(value.values()))


def patch(daemon, **body):
    data = json.dumps(body).encode()
    assert daemon.get("/api/streams/main", OTHER, method="PATCH", data=data).status == 200


def check_undo_and_save(browser, daemon, other):
    browser.text(".save-bar", "All changes are saved")
    x, y = browser.middle("[aria-label=sigma][type=range]")
    browser.mouse("mousePressed", x, y, button="left", buttons=1, clickCount=1)
    for dx in (10, 20):
        before = param(daemon, "gaussian", "sigma")
        browser.mouse("mouseMoved", x + dx, y, button="left", buttons=1)
        other.stream_info("main", lambda info, old=before:
                          info.stages[0].params["sigma"].number not in (1, old))
    browser.mouse("mouseReleased", x + 20, y, button="left", clickCount=1)
    dragged = browser.evaluate(f"{browser.find(SIGMA)}.value")
    press(browser, "z", CTRL)
    shows(browser, SIGMA, 1)
    browser.find("[aria-label=Undo]:disabled")
    press(browser, "Z", CTRL | SHIFT)
    shows(browser, SIGMA, dragged)

    assert not other.set_params("gaussian", sigma={"number": 2}).error
    browser.click("[aria-label=Undo]")
    browser.text(".save-bar .refusal", "another change: gaussian.sigma = 2")
    browser.reload()
    browser.click(".save-bar summary")
    browser.text(".save-bar", r"1 unsaved change\s+gaussian.sigma = 2 \(was 1\)")
    press(browser, "s", CTRL)
    browser.text(".save-bar", "All changes are saved")
    browser.enter(SIGMA, "3")
    browser.click("[aria-label='Go back to the saved settings']")
    shows(browser, SIGMA, 2)


def check_typing_is_left_alone(browser, daemon, other):
    type_over(browser, SIGMA, "1.")
    assert not other.set_params("gaussian", sigma={"number": 4}).error
    patch(daemon, stages=["median", "gray", "gaussian", {"type": "pupil", "radius_min": 8}])
    stages_become(browser, "median", "gray", "gaussian", "pupil")
    browser.evaluate(f"location.hash += '&token={OTHER}'")
    browser.wait_for("!location.hash.includes('token') && !document.querySelector('.offline')")
    browser.call("Input.insertText", text="5")
    press_enter(browser)
    browser.text(".save-bar", "sigma = 1.5")
    stages_become(browser, "median", "gray", "gaussian", "pupil")


def check_a_double_click_removes_one_stage(browser):
    x, y = browser.middle("[aria-label='Remove median']")
    for count in (1, 2):
        for event in ("mousePressed", "mouseReleased"):
            browser.mouse(event, x, y, button="left", clickCount=count)
        stages_become(browser, "gray", "gaussian", "pupil")
    # Changes are made in order, so a second removal would show by the end of this one.
    browser.enter(SIGMA, "1.25")
    browser.text(".save-bar", "sigma = 1.25")
    stages_become(browser, "gray", "gaussian", "pupil")


def check_arrows_and_refusals(browser, other):
    taps = "[aria-label=taps][type=number]"
    browser.enter(taps, "3")
    browser.text(".save-bar", "taps = 3")
    browser.evaluate(f"{browser.find(taps)}.focus()")
    press(browser, "ArrowUp")
    browser.text(".save-bar", "taps = 5")

    browser.evaluate(f"{browser.find('[aria-label=radius_max][type=number]')}.focus()")
    press(browser, "ArrowUp")
    browser.text("[aria-label=pupil] .param .refusal:not(:empty)", "radius_m")
    for _ in range(9):
        press(browser, "ArrowUp")
    browser.text(".save-bar", r"radius_max = \d")

    browser.enter("[aria-label=radius_max][type=number]", "5")
    browser.find("[aria-label=pupil] .refusal:not(:empty)")
    assert not other.set_params("pupil", radius_min={"number": 2}).error
    browser.wait_for("!document.querySelector('.refusal:not(:empty)')")


def check_adding_stages(browser, daemon):
    def add(kind, **fields):
        browser.choose("[aria-label='Type of stage']", kind)
        for label, text in fields.items():
            browser.enter(f"footer [aria-label^='{label} of the new']", text)
        browser.click("footer [aria-label=Add]")
        browser.find(f"section[aria-label={kind}]")
        shows(browser, "[aria-label='Type of stage']", "")

    add("calc", Name="size", Value="2 * pupil.a")
    add("trigger", when="calc.size > 9")
    for kind in ("gaze", "regions", "warp"):
        add(kind)
    browser.enter("[aria-label=calc] [aria-label^=Name]", "scale")
    type_over(browser, "[aria-label=calc] [aria-label^=Value]", "0.5")
    press_enter(browser)
    shows(browser, "[aria-label=scale][type=number]", 0.5)
    formula = "2 * pupil.a + " * 5 + "pupl.b"
    browser.enter("input[aria-label=size]", formula)
    assert browser.evaluate(f"{browser.find('.refusal mark')}.nextSibling.data") == "upl.b"
    shows(browser, "input[aria-label=size][aria-invalid]", formula)
    browser.click("[aria-label='Remove calc.size']")
    browser.text("[aria-label=calc] > .refusal", "size")
    browser.click("[aria-label='Remove calc.scale']")
    browser.wait_for("!document.querySelector('[aria-label=scale]')")
    assert param(daemon, "calc", "scale") is None

    browser.choose("[aria-label='Type of stage']", "onnx")
    browser.find("[aria-label^='mask_threshold of']")
    assert not browser.evaluate("!!document.querySelector('[aria-label^=max_classes]')")
    browser.choose("[aria-label='decode of the new stage']", "classes")
    browser.find("[aria-label^=max_classes]")


def check_the_end_of_a_recording(browser, other):
    browser.click("[aria-label=Record]")
    browser.text(".message", "Recording to")
    assert not other.request(stop_recording=pb.StopRecording(stream="main")).error
    browser.find(".message[hidden]")


def check_a_reload_changes_the_role(browser, daemon, folder):
    (folder / "tokens").write_text(f"view {OTHER}\ncontrol {TOKEN}\n")
    assert daemon.get("/api/reload", TOKEN, method="POST").status == 200
    browser.text(".role", "View only")
    assert browser.evaluate(ENABLED) == []
    browser.evaluate("document.activeElement.blur()")
    press(browser, "r")
    assert not browser.evaluate("!!document.querySelector('.picking')")
    (folder / "tokens").write_text(f"control {OTHER}\ncontrol {TOKEN}\n")
    assert daemon.get("/api/reload", TOKEN, method="POST").status == 200
    browser.find(f"{SIGMA}:enabled")


def test_a_user_edits_a_stream_beside_another_client(serve, tmp_path):
    (tmp_path / "tokens").write_text(f"control {TOKEN}\ncontrol {OTHER}\n")
    daemon = serve(config=CONFIG)
    other = daemon.connect(token=OTHER)
    with viewer(f"{daemon.url}/#stream=main&token={TOKEN}", tmp_path) as browser:
        check_undo_and_save(browser, daemon, other)
        check_typing_is_left_alone(browser, daemon, other)
        check_a_double_click_removes_one_stage(browser)
        check_arrows_and_refusals(browser, other)
        check_adding_stages(browser, daemon)
        check_the_end_of_a_recording(browser, other)
        check_a_reload_changes_the_role(browser, daemon, tmp_path)
