"""Users' formulas and kernels: their answers, their errors, reloading, and who may send them."""

import re

import numpy as np
import PIL.Image
import pytest

import pictures
from changes import call, change, streams
from monitoring import eventually
from protocol import ROOT, pb

PAGE = (ROOT / "docs/reference/user-code.md").read_text()
EMBOSS = re.search(r"```c\n(.*?)```", PAGE, re.S)[1]
FORMULAS, RELIEF, ALLOW_CODE = re.findall(r"```toml\n(.*?)```", PAGE, re.S)

SCALE = """\
PARAM_FLOAT(gain, 2, 0, 10, "Times.")
KERNEL(16, 4)
void process(FRAME_ARGUMENTS) {
  write_sample(global_x(), global_y(), 0, read_sample(global_x(), global_y(), 0) * params.gain);
}
"""
PUSHED_KERNEL = '[streams.main]\nsource = "push:"\nstages = [{type = "kernel", file = "k.cl"}]\n'
FRAME = pictures.noise(21, 37)


def pushed(config):
    return re.sub(r'source = "synthetic:\w+"', 'source = "push:"', config)


def shifted(values, dx, dy):
    rows = np.clip(np.arange(values.shape[0]) + dy, 0, values.shape[0] - 1)
    columns = np.clip(np.arange(values.shape[1]) + dx, 0, values.shape[1] - 1)
    return values[rows][:, columns]


def answer(client, values=FRAME, stream="main"):
    client.send(push=pictures.raw_frame(values, 0, stream))
    return pictures.pixels(client.next_image())


@pytest.fixture
def run(fovea, tmp_path, backend):
    """run(FRAMES, *SPECS) is the last stage's output for each frame."""

    def run_stages(frames, *specs):
        folder = tmp_path / f"in{len(list(tmp_path.iterdir()))}"
        folder.mkdir()
        for index, frame in enumerate(frames):
            PIL.Image.fromarray(frame).save(folder / f"{index:03}.tiff")
        fovea("run", folder, "--backend", backend, "--output", f"{folder}.npy",
              *(f"--stage={spec}" for spec in specs))
        return np.load(f"{folder}.npy")

    return run_stages


def test_the_formulas_in_the_manual(serve, tmp_path, backend):
    dark = FRAME // 16
    flat = 255 - FRAME[::-1] // 4
    PIL.Image.fromarray(dark).save(tmp_path / "dark.png")
    PIL.Image.fromarray(flat).save(tmp_path / "flat.png")
    client = serve("--backend", backend, config=pushed(FORMULAS)).connect()
    names = ["inverted", "even", "moving", "blur", "sharp"]
    for name in names:
        client.subscribe_images("beads", stage=name)

    mean = None
    for rate, frame in ((0.05, FRAME), (0.05, 255 - FRAME), (0.5, FRAME // 2)):
        assert not client.set_params("moving", "beads", rate={"number": rate}).error
        client.send(push=pictures.raw_frame(frame, 0, "beads"))
        made = {image.stage: pictures.pixels(image)
                for image in (client.next_image() for _ in names)}
        x = frame.astype(float)
        even = (x - dark) / (flat - dark) * 200
        mean = even if mean is None else mean + rate * (even - mean)
        assert np.array_equal(made["inverted"], 255 - frame)
        pictures.assert_near(made["even"], even, 1e-3)
        pictures.assert_near(made["moving"], even - mean, 1e-3)
        assert np.array_equal(made["sharp"], x + 2 * (x - made["blur"]))
    assert "from 0 to 1" in client.set_params("moving", "beads", rate={"number": 2}).error

    PIL.Image.fromarray(dark * 0).save(tmp_path / "dark.png")
    client.stream_info("beads", lambda info: info.revision == 5)
    client.send(push=pictures.raw_frame(FRAME, 0, "beads"))
    made = {image.stage: pictures.pixels(image) for image in (client.next_image() for _ in names)}
    pictures.assert_near(made["even"], FRAME / flat * 200, 1e-3)


def test_the_manuals_command_sees_each_previous_frame_in_order(run):
    frames = [pictures.noise(40, 70) // (index % 5 + 1) for index in range(24)]
    spec = re.search(r"--stage '(expr:.*?)'", PAGE)[1]
    stack = np.array(frames, float)
    moved = run(frames, spec)
    assert moved.dtype == np.float32
    assert np.array_equal(moved, np.abs(stack - np.concatenate([stack[:1], stack[:-1]])) > 20)


def test_operators_and_functions_agree_with_numpy(run):
    x = FRAME.astype(np.uint16) * 257
    row, col = np.mgrid[:21, :37]
    v = x / 65535
    terms = {
        "-v ** 2 + 2 ^ -v - 7 % 4 * 2": -v ** 2 + 2 ** -v - 6,
        "(col - 5) % 3 + row / height - col / width": (col - 5) % 3 + row / 21 - col / 37,
        "(col * 134217728) % 7 + col % -4": col * 2 ** 27 % 7 + col % -4,
        "previous[1, 0] / 65535": shifted(v, 1, 0),
        "(row < 3 || col >= 30 && !(row == 9)) + (col != 2) * (row <= 4 ? 2 : col > 7 ? 3 : 4)":
            ((row < 3) | (col >= 30) & (row != 9))
            + (col != 2) * np.where(row <= 4, 2, np.where(col > 7, 3, 4)),
        "clamp(v, .2, 7e-1) + mix(1, 3, v) + where(on, min(v, 0.5), 9) + max(v, 0.5)":
            np.clip(v, .2, .7) + 1 + 2 * v + np.minimum(v, .5) + np.maximum(v, .5),
        "floor(col / 4) + ceil(row / 4) + round(col / 2) + abs(0.5 - v) + sqrt(v) + hypot(v, 1)":
            col // 4 + np.ceil(row / 4) + np.rint(col / 2) + abs(.5 - v) + v**.5 + np.hypot(v, 1),
        "exp(v) + log(v + 1) + 2 * log2(v + 1) + 3 * log10(v + 1) + pow(v + 1, 1.5)":
            np.exp(v) + np.log1p(v) + 2 * np.log2(v + 1) + 3 * np.log10(v + 1) + (v + 1) ** 1.5,
        "sin(v * pi) + 2 * cos(v) + 3 * tan(v) + 4 * tanh(v) + atan2(v, 2)":
            np.sin(v * np.pi) + 2 * np.cos(v) + 3 * np.tan(v) + 4 * np.tanh(v) + np.arctan2(v, 2),
    }
    code = "v = x / 65535; " + " + ".join(f"({term})" for term in terms)
    pictures.assert_near(run([x], f'expr:code="{code}",on=true')[0], sum(terms.values()), 1e-4)


def test_a_formula_stays_inside_its_image(run):
    code = "x[-2, 1] + 256 * x[1e30, -1e30] + 65536 * x[round(0 / 0), round(1 / 0)]"
    x = FRAME.astype(float)
    expected = shifted(x, -2, 1) + 256 * x[0, -1] + 65536 * x[-1, 0]
    assert np.array_equal(run([FRAME], f"expr:code={code}")[0], expected)
    assert run([FRAME[:1, :1]], f"expr:code={code}").item() == x[0, 0] * 65793


def test_integer_outputs_are_rounded_and_limited(run):
    wild = "col == 0 ? 0 / 0 : (x - 60) * gain"
    for output, gain, top in (("gray8", 1.5, 255), ("gray16", 400.25, 65535)):
        expected = np.clip(np.rint((FRAME - 60.0) * gain), 0, top)
        expected[:, 0] = 0
        made = run([FRAME], f'expr:code="{wild}",output={output},gain={gain}')[0]
        assert made.dtype == np.min_scalar_type(top) and np.array_equal(made, expected)


def test_colour_is_read_by_channel_or_as_grey(serve, backend):
    client = serve("--backend", backend, "--source", "push:", "--stage=gray",
                   "--stage=expr:name=tint,input=source,output=input,code=x / 2 + channel * 10",
                   "--stage=expr:name=red,input=source,code=x.r - x[1, 0].b + x").connect()
    for name in ("gray", "tint", "red"):
        client.subscribe_images(stage=name)
    bgra = pictures.noise(9, 70, 4)
    client.send(push=pictures.raw_frame(bgra, 0))
    made = {image.stage: pictures.pixels(image) for image in (client.next_image() for _ in "123")}
    rgb = bgra[..., 2::-1].astype(float)
    assert np.array_equal(made["tint"], np.rint(rgb / 2 + [0, 10, 20]))
    assert np.array_equal(made["red"], rgb[..., 0] - shifted(rgb[..., 2], 1, 0) + made["gray"])


@pytest.mark.parametrize("settings, message", [
    ('code="x + (1"', r"'\)' is expected\n    x \+ \(1\n {10}\^"),
    ('code="x * gian",gain=2', "unknown name 'gian'; did you mean 'gain'"),
    ("code=sqr(x)", "did you mean 'sqrt'"),
    ("code=min(x)", "min takes 2 arguments, not 1"),
    ('code="x; } out[0] = 1; {"', "an operator, or the end, is expected"),
    ('code="*(float*)0"', "a number, a name or '\\(' is expected"),
    ("code=x + 1e99", "not a number that a float can hold"),
    ("code=" + "(" * 60 + "x" + ")" * 60, "nested too deeply"),
    ('code="row[1, 1]"', "'row' is a number, not an image"),
    ("code=x,row=2", "'row' has a meaning in every formula"),
    ("code=x,outptu=gray8", "did you mean 'output'"),
    ("code=x * k,k=big", "'k' must be a number, or the path of a PNG"),
    ("code=x / flat,flat=missing.png", "cannot read '.*missing.png': No such file"),
    ("code=x * k,k=3,k_range=[0, 2]", r"\A[^\n]*'k' must be a number from 0 to 2.*\n\Z"),
])
def test_a_wrong_formula_is_explained(fovea, settings, message):
    _, err = fovea("run", "synthetic:eye?frames=1", f"--stage=expr:{settings}", status=2)
    assert re.search(message, err), err


def test_images_of_two_sizes_are_refused(fovea):
    _, err = fovea("run", "synthetic:eye?frames=1&width=64&height=48", "--stage=resize:scale=0.5",
                   "--stage=expr:code=x - source", status=2)
    assert "'source' is 64x48 and x is 32x24" in err


def test_without_an_opencl_driver_the_error_says_what_to_install(fovea, tmp_path):
    (tmp_path / "no drivers").mkdir()
    _, err = fovea("run", "synthetic:eye?frames=1", "--stage=expr", status=1,
                   env={"OCL_ICD_VENDORS": str(tmp_path / "no drivers"), "OCL_ICD_FILENAMES": ""})
    assert "install pocl-opencl-icd" in err


def test_the_kernel_in_the_manual(serve, tmp_path, backend):
    (tmp_path / "emboss.cl").write_text(EMBOSS)
    client = serve("--backend", backend, config=pushed(RELIEF)).connect()
    depth, reach = client.streams["relief"].stages[0].declared_params
    assert (depth.name, depth.max, depth.help) == ("depth", 8, "How deep the relief looks.")
    assert (reach.name, reach.type) == ("reach", pb.PARAM_TYPE_INTEGER)
    client.subscribe_images("relief")
    bgra = pictures.noise(21, 37, 4) // 4
    rgb = bgra[..., 2::-1].astype(float)
    for step in (1, 5):
        assert not client.set_params("kernel", "relief", reach={"integer": step}).error
        slope = shifted(rgb, step, step) - shifted(rgb, -step, -step)
        assert np.array_equal(answer(client, bgra, "relief"), np.clip(128 + 3 * slope, 0, 255))


def test_a_saved_kernel_is_taken_on_unless_it_is_wrong(serve, tmp_path, backend):
    file = tmp_path / "k.cl"
    file.write_text(SCALE)
    client = serve("--backend", backend, config=PUSHED_KERNEL).connect()
    client.subscribe_images()
    assert not client.set_params("kernel", gain={"number": 3}).error
    assert np.array_equal(answer(client), FRAME * 3.0)

    for wrong, line in ((SCALE.replace("params.gain", "gian"), 4),
                        (SCALE.replace("FRAME_ARGUMENTS", "FRAME_ARGUMENTS, int more"), 3),
                        (SCALE.replace("2, 0, 10", "2"), 1),
                        ('\n#include "mine.h"\n' + SCALE, 2)):
        file.write_text(wrong)
        info = client.stream_info("main", lambda info: f"{file}:{line}:" in info.reason)
        assert info.revision == 2 and "the old version keeps running" in info.reason
        assert np.array_equal(answer(client), FRAME * 3.0)

    # As editors on Windows save it.
    better = 'PARAM_FLAG(lift, true, "")\n' + SCALE.replace("gain);", "gain + params.lift);")
    (tmp_path / "k.new").write_bytes(b"\xef\xbb\xbf" + better.replace("\n", "\r\n").encode())
    (tmp_path / "k.new").rename(file)
    info = client.stream_info("main", lambda info: info.revision == 3 and not info.reason)
    assert [param.name for param in info.stages[0].declared_params] == ["lift", "gain"]
    assert np.array_equal(answer(client), FRAME * 3.0 + 1)

    file.write_text(SCALE.replace("gain", "times"))
    client.stream_info("main", lambda info: info.revision == 4)
    assert np.array_equal(answer(client), FRAME * 2.0)


def test_a_saved_kernel_outlasts_reloads_and_restarts(serve, tmp_path):
    file = tmp_path / "k.cl"
    file.write_text(SCALE)
    daemon = serve(config=PUSHED_KERNEL)
    client = daemon.connect()
    client.subscribe_images()
    assert not client.set_params("kernel", gain={"number": 3}).error
    file.write_text(SCALE.replace("*", "+"))
    client.stream_info("main", lambda info: info.revision == 3)
    assert call(daemon, "POST", "/api/reload")[0] == 200
    assert np.array_equal(answer(client), FRAME + 3.0)

    file.write_text(SCALE.replace("*", "-"))
    client.stream_info("main", lambda info: info.revision == 4)
    file.write_text(SCALE.replace("params.gain", "gian"))
    client.stream_info("main", lambda info: "gian" in info.reason)
    assert change(daemon, "PATCH", "main", {"queue_frames": 6}) == {"restarted": ["main"]}
    client.stream_info("main", lambda info: info.restarts == 1 and "gian" in info.reason)
    assert np.array_equal(answer(client), FRAME - 3.0)


def test_a_stream_whose_kernel_is_wrong_starts_once_it_is_mended(serve, fovea, tmp_path):
    file = tmp_path / "k.cl"
    file.write_text(SCALE.replace("params.gain", "gian"))
    _, err = fovea("run", "synthetic:eye?frames=1", "--stage=kernel:file=k.cl", status=2)
    assert f"{file}:4:" in err

    daemon = serve(config=PUSHED_KERNEL + '[streams.other]\nsource = "synthetic:eye"')
    assert f"{file}:4:" in streams(daemon)["main"]["reason"]
    eventually(lambda: streams(daemon)["other"]["state"] == "STREAM_STATE_RUNNING")
    file.write_text(SCALE)
    eventually(lambda: streams(daemon)["main"]["restarts"] == 1)
    client = daemon.connect()
    client.subscribe_images()
    assert np.array_equal(answer(client), FRAME * 2.0)


def stage(kind, **texts):
    return pb.Stage(type=kind, params={key: pb.Value(text=text) for key, text in texts.items()})


def set_stages(client, *stages):
    return client.request(set_stages=pb.SetStages(stream="main", stages=stages)).error


def test_clients_send_no_code_by_default(serve, tmp_path):
    (tmp_path / "k.cl").write_text(SCALE)
    daemon = serve(config=PUSHED_KERNEL)
    client = daemon.connect()
    assert not client.hello.catalog.accepts_code
    other = SCALE.replace("*", "+")
    for refusal in (client.set_params("kernel", code={"text": other}).error,
                    client.set_params("kernel", file={"text": "other.cl"}).error,
                    client.set_params("kernel", file={"text": ""}, code={"text": other}).error,
                    set_stages(client, stage("kernel", code=other)),
                    set_stages(client, stage("expr", code="x + 1")),
                    set_stages(client, stage("expr"))):
        assert "allow_code" in refusal
    for method, name, spec in (("PATCH", "main", {"type": "kernel", "code": other}),
                               ("PUT", "new", "expr:code=x"),
                               ("PUT", "new", "kernel:file=missing.cl")):
        status, text = call(daemon, method, f"/api/streams/{name}",
                            {"source": "push:", "stages": [spec]})
        assert status == 403 and "allow_code" in text

    assert not set_stages(client, stage("threshold"), *client.streams["main"].stages)
    kept = {"type": "kernel", "file": "k.cl", "gain": 4}
    assert change(daemon, "PATCH", "main", {"stages": [kept]}) == {"changed": ["main"]}
    client.subscribe_images()
    assert np.array_equal(answer(client), FRAME * 4.0)


def test_with_leave_they_may_but_files_stay_guarded(serve, tmp_path):
    (tmp_path / "open").mkdir()
    for path in ("k.cl", "open/k.cl", "closed.cl"):
        (tmp_path / path).write_text(SCALE)
    client = serve(config=PUSHED_KERNEL + ALLOW_CODE + 'read_paths = ["open"]').connect()
    assert client.hello.catalog.accepts_code
    assert "read_paths" in set_stages(client, stage("kernel", file="closed.cl"))
    assert "read_paths" in set_stages(client, stage("expr", code="x / flat", flat="closed.png"))
    assert "code:4:" in set_stages(client, stage("kernel", code=SCALE.replace("params.", "")))
    assert not set_stages(client, stage("kernel", file="open/k.cl"), stage("expr", code="x + 1"))
    client.subscribe_images()
    assert np.array_equal(answer(client), FRAME * 2.0 + 1)


def test_a_recorded_kernel_runs_only_if_it_is_known_or_allowed(fovea, tmp_path):
    (tmp_path / "k.cl").write_text(SCALE)
    fovea("run", "synthetic:eye?frames=5", "--stage=kernel:file=k.cl,gain=3",
          "--stage=expr:code=x - previous", "--record", "own.mcap")
    fovea("replay", "own.mcap", "--verify")
    (tmp_path / "k.cl").write_text(SCALE.replace("*", "+"))
    assert "--allow-code" in fovea("replay", "own.mcap", "--verify", status=2)[1]
    fovea("replay", "own.mcap", "--verify", "--allow-code")
    fovea("replay", "own.mcap", "--stage=sobel")
