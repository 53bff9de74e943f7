"""Damaged messages and files get errors that name them, and everything else goes on."""

import pytest

import pictures
from protocol import pb

HEALTHY = """
[streams.bars]
source = "synthetic:bars?width=64&height=48&fps=100"
"""
PUSHED = HEALTHY + """
[streams.main]
source = "push:"
stages = [{ type = "sobel" }]
"""


def assert_bars_go_on(client):
    client.subscribe_results("bars")
    first, second = (client.next("result", lambda result: result.stream == "bars") for _ in "12")
    assert second.frame_id > first.frame_id


def test_damaged_messages_get_errors(serve):
    client = serve(config=PUSHED).connect()
    whole = pb.ClientMessage(push=pictures.raw_frame(pictures.noise(8, 8), 0)).SerializeToString()
    for message in (b"\xff" * 40, whole[:-5], b"", '{"subscribe": "bars"}'):
        client.send_data(message)
        assert client.next("reply").error, message
    assert_bars_go_on(client)


def test_bad_requests_name_what_is_allowed(serve):
    client = serve(config=PUSHED).connect()
    for request, cause in (
        ({"subscribe_results": {"stream": "bras"}}, "bars"),
        ({"subscribe_results": {"stream": "bars", "max_rate": -1}}, "max_rate"),
        ({"subscribe_images": {"stream": "main", "stage": "sobol"}}, "sobel"),
        ({"subscribe_images": {"stream": "main", "quality": 101}}, "quality"),
        ({"push": {"stream": "mian"}}, "main"),
    ):
        assert cause in client.request(**request).error
    assert_bars_go_on(client)


def test_each_damaged_frame_is_reported_lost_under_its_id(serve):
    client = serve(config=PUSHED).connect()
    values = pictures.noise(48, 64)
    jpeg = pictures.encode(values, "JPEG")
    good = {"stream": "main", "format": pb.PIXEL_FORMAT_GRAY8, "width": 64, "height": 48,
            "data": values.tobytes()}
    damages = [
        {"data": values.tobytes()[:-1]},
        {"strides": [63]},
        {"strides": [2**32 - 1]},
        {"width": 0},
        {"width": 2**31, "height": 2**31},
        {"format": pb.PIXEL_FORMAT_UNSPECIFIED},
        {"format": 99},
        {"encoding": pb.ENCODING_JPEG},
        {"encoding": pb.ENCODING_JPEG, "data": jpeg[:len(jpeg) // 2]},
        {"stream": "bars"},
    ]
    for frame_id, damage in enumerate(damages):
        client.send(push=pb.Image(frame_id=frame_id, **{**good, **damage}))
        lost = client.next("frame_lost")
        assert lost.frame_id == frame_id and lost.reason

    client.send(push=pb.Image(frame_id=100, **good))
    assert client.next("result").frame_id == 100
    assert_bars_go_on(client)


@pytest.mark.parametrize("name", ["broken.mp4", "broken.y4m"])
def test_a_damaged_file_fails_its_own_stream_only(serve, tmp_path, name):
    (tmp_path / name).write_bytes(pictures.noise(4096).tobytes())
    daemon = serve(config=f'{HEALTHY}\n[streams.broken]\nsource = "{name}"')
    client = daemon.connect()
    stream = client.stream_info("broken", lambda info: info.state == pb.STREAM_STATE_FAILED)
    assert name in stream.reason
    daemon.wait_for_output(f"failed.*{name}")
    with daemon.get("/healthz") as health:
        assert health.status == 503
        assert name in health.read().decode()
    assert_bars_go_on(client)


def test_a_damaged_still_is_named_and_passed_over(serve, tmp_path):
    png = pictures.encode(pictures.noise(32, 32), "PNG")
    folder = tmp_path / "stills"
    folder.mkdir()
    for name, content in (("1.png", png), ("2.png", png[:200]), ("10.png", png)):
        (folder / name).write_bytes(content)
    client = serve(config='[streams.main]\nsource = "stills"\nloop = true').connect()
    client.subscribe_results()

    before = client.next("result", lambda result: result.frame_name == "1.png")
    after = client.next("result")
    assert (after.frame_name, after.frame_id) == ("10.png", before.frame_id + 2)
    stream = client.stream_info("main", lambda info: info.stats.failed > 0)
    assert stream.state == pb.STREAM_STATE_RUNNING
    assert "2.png" in stream.reason
