"""Frames that a client sends, and parameters that change between them."""

import pytest

import pictures
from protocol import pb


def serve_push(serve, *stages):
    return serve("--source", "push:", *(f"--stage={stage}" for stage in stages)).connect()


def process(client, frame):
    """Pushes a frame, and returns its image for the client's one subscription."""
    client.send(push=frame)
    image = client.next_image()
    assert image.frame_id == frame.frame_id
    return image


def test_padded_bgra_comes_back_as_nv12_under_its_own_id_and_time(serve):
    client = serve_push(serve, "yuv420:layout=nv12")
    client.subscribe_images()
    bgra = pictures.noise(34, 50, 4)
    for frame_id, capture_time_ns in ((2**40, 123), (7, 2**62)):
        frame = pictures.raw_frame(bgra, frame_id, padding=13, capture_time_ns=capture_time_ns)
        image = process(client, frame)
        result = client.next("result")
        assert (result.stream, result.frame_id) == ("main", frame_id)
        assert result.capture_time_ns == image.capture_time_ns == capture_time_ns
        for plane, exact in zip(pictures.planes(image), pictures.nv12(bgra[..., 2::-1])):
            pictures.assert_near(plane, exact, levels=1)


def test_a_jpeg_is_analysed_in_source_pixels(serve):
    client = serve_push(serve, "crop:x=20,y=10", "radial_symmetry:radii=[9]")
    jpeg = pictures.encode(pictures.dark_disc(120, 90, x=70, y=41, radius=9), "JPEG")
    client.send(push=pb.Image(stream="main", frame_id=5, encoding=pb.ENCODING_JPEG, data=jpeg))
    result = client.next("result")
    minimum = result.extrema[0].minimum
    assert result.frame_id == 5
    assert (minimum.x, minimum.y) == pytest.approx((70, 41), abs=1)


def test_the_size_may_change_with_any_frame(serve):
    client = serve_push(serve, "sobel")
    client.subscribe_images()
    for frame_id, shape in enumerate([(48, 64), (481, 849), (1, 1), (48, 64)]):
        values = pictures.noise(*shape)
        image = process(client, pictures.raw_frame(values, frame_id))
        pictures.assert_near(pictures.pixels(image), pictures.sobel_magnitude(values), levels=0.01)


def test_each_frame_of_a_burst_is_answered_once(serve):
    client = serve_push(serve, "gaussian")
    count = 500
    for frame_id in range(count):
        client.send(push=pictures.raw_frame(pictures.noise(16, 16), frame_id))
    answers = (client.inbox["result"], client.inbox["frame_lost"])
    client.wait_until(lambda: sum(map(len, answers)) >= count)
    done, lost = ([message.frame_id for message in messages] for messages in answers)
    assert done == sorted(done) and done[-1] == count - 1
    assert sorted(done + lost) == list(range(count))


def test_a_change_acts_on_the_next_frame_and_names_its_revision(serve):
    daemon = serve("--source", "push:", "--stage", "gaussian:sigma=1")
    client, onlooker = daemon.connect(), daemon.connect()
    client.subscribe_images()
    values = pictures.noise(40, 60)
    for revision, sigma in ((1, 1.0), (2, 3.0), (3, 0.5)):
        if revision > 1:
            reply = client.set_params("gaussian", sigma={"number": sigma})
            assert (reply.error, reply.revision) == ("", revision)
        image = process(client, pictures.raw_frame(values, revision))
        assert image.revision == client.next("result").revision == revision
        pictures.assert_near(pictures.pixels(image), pictures.gaussian(values, sigma), levels=1)

    stream = onlooker.stream_info("main", lambda info: info.revision == 3)
    assert stream.stages[0].params["sigma"].number == 0.5


def test_a_refused_change_says_why_and_changes_nothing(serve):
    client = serve_push(serve, "gaussian:sigma=1")
    client.subscribe_images()
    values = pictures.noise(40, 60)
    process(client, pictures.raw_frame(values, 0))
    good = {"number": 2}
    for reply, cause in (
        (client.set_params("gaussian", sigma={"number": -1}), "sigma"),
        (client.set_params("gaussian", sigma={"number": float("nan")}), "sigma"),
        (client.set_params("gaussian", sigma={"text": "wide"}), "sigma"),
        (client.set_params("gaussian", sigma={}), "sigma"),
        (client.set_params("gaussian", sigam=good), "sigma"),
        (client.set_params("gaussian", sigma=good, border={"text": "mirror"}), "reflect101"),
        (client.set_params("gausian", sigma=good), "gaussian"),
        (client.set_params("gaussian", stream="mian", sigma=good), "main"),
    ):
        assert cause in reply.error

    image = process(client, pictures.raw_frame(values, 1))
    assert image.revision == 1
    pictures.assert_near(pictures.pixels(image), pictures.gaussian(values, 1), levels=1)


def test_a_change_that_does_not_fit_the_frames_leaves_the_old_plan(serve):
    client = serve_push(serve, "crop:width=8,height=8")
    client.subscribe_images()
    values = pictures.noise(16, 16)
    process(client, pictures.raw_frame(values, 0))
    assert "crop" in client.set_params("crop", x={"integer": 100}).error
    image = process(client, pictures.raw_frame(values, 1))
    pictures.assert_near(pictures.pixels(image), values[:8, :8], levels=0)
