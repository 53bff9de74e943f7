"""The `background` stage on scenes whose truth is known, beside OpenCV, and as a client sees it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import pictures
from viewer_page import viewer

cv2 = pytest.importorskip("cv2")
WIDTH, HEIGHT = 160, 120
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH]
FOOTAGE = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")
# By then the animal has left its first place, and the ghost there has had time to go.
SETTLED = 50
PUSHED = """
[streams.main]
source = "push:"
stages = ["background", "stats"]
record = { path = "kept", start = false }
"""
Light = Callable[[int, Any], Any]


def animal(frame: int) -> Any:
    turn = frame / 15
    x, y = 80 + 50 * np.cos(turn), 60 + 35 * np.sin(turn)
    return ((COLUMNS - x) / 16) ** 2 + ((ROWS - y) / 8) ** 2 < 1


def film(truth: Any, light: Light = lambda frame, scene: scene, noise: float = 4,
         floor: float = 150, grain: float = 10, fur: float = 70, white: int = 255) -> Any:
    random = np.random.default_rng(1)
    empty = floor + cv2.resize(random.normal(0, grain, (20, 27)), (WIDTH, HEIGHT))
    noises = random.normal(0, noise, 3 * empty.size)
    frames = np.empty(truth.shape, np.uint8 if white == 255 else np.uint16)
    for frame, start in enumerate(random.integers(2 * empty.size, size=len(truth))):
        scene = light(frame, np.where(truth[frame], fur, empty))
        scene += noises[start:start + empty.size].reshape(empty.shape)
        frames[frame] = np.clip(np.rint(scene * white / 255), 0, white)
    return frames


def walk(frames: int, rest: int = 0) -> Any:
    """It rests at frame 40 for so many frames."""
    places = [animal(frame) for frame in range(frames)]
    return np.array(places[:40] + places[40:41] * rest + places[40:])


def overlaps(masks: Any, truth: Any) -> Any:
    return (masks & truth).sum((1, 2)) / (masks | truth).sum((1, 2))


def count_blobs(masks: Any) -> Any:
    return np.array([cv2.connectedComponents(mask.view(np.uint8))[0] - 1 for mask in masks])


def mog2(frames: Any) -> Any:
    model = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
    return np.array([model.apply(frame) > 0 for frame in frames])


@pytest.fixture
def subtract(fovea: Any, tmp_path: Path) -> Callable[..., Any]:
    def run(frames: Any, stage: str = "background") -> Any:
        depth = "mono" if frames.dtype == np.uint8 else "mono16"
        header = f"YUV4MPEG2 W{frames.shape[2]} H{frames.shape[1]} F30:1 C{depth}\n".encode()
        (tmp_path / "in.y4m").write_bytes(
            header + b"".join(b"FRAME\n" + frame.tobytes() for frame in frames))
        fovea("run", "in.y4m", "--stage", stage, "--output", "out.npy", "--overwrite")
        masks = np.load(tmp_path / "out.npy")
        assert masks.dtype == np.uint8 and np.all((masks == 0) | (masks == 255))
        return masks > 0

    return run


def assert_only_the_animal(masks: Any, truth: Any) -> None:
    assert set(count_blobs(masks)) == {1}
    assert overlaps(masks, truth).min() > 0.85


@pytest.mark.parametrize("scene", [
    {}, {"noise": 0}, {"noise": 12}, {"white": 4095}, {"fur": 120, "grain": 2},
    {"floor": 3, "grain": 0, "fur": 200},
    {"light": lambda frame, scene: scene * (1 + 0.08 * np.sin(2 * frame))},
    {"light": lambda frame, scene: scene * (1 if frame < 70 else 0.5)},
    {"light": lambda frame, scene: scene + (0 if frame < 70 else 50)}],
    ids=["plain", "clean", "noisy", "12 bits", "faint", "dark field", "flicker", "dimmed",
         "offset"])
def test_the_mask_is_the_animal_without_ghost_or_speckle(subtract: Any, scene: Any) -> None:
    truth = walk(120)
    assert_only_the_animal(subtract(film(truth, **scene))[SETTLED:], truth[SETTLED:])


def test_a_resting_animal_stays_and_the_light_is_followed_under_it(subtract: Any) -> None:
    truth = walk(70, rest=2000)
    frames = film(truth, lambda frame, scene: scene * (1 - frame / 4000 * (0.5 + COLUMNS / 320)))
    assert_only_the_animal(subtract(frames)[SETTLED:], truth[SETTLED:])


def test_a_slow_animal_is_not_taken_for_noise(subtract: Any) -> None:
    truth = np.array([((COLUMNS - 30 - frame / 10) / 16) ** 2 + ((ROWS - 60) / 8) ** 2 < 1
                      for frame in range(600)])
    assert_only_the_animal(subtract(film(truth, fur=105, grain=2))[560:], truth[560:])


@pytest.mark.parametrize("first_x", [18, 22, 26, 30])
def test_no_part_of_an_animal_is_learnt_along_a_wall_of_its_shade(subtract: Any,
                                                                  first_x: int) -> None:
    """On that side the model has an edge and the frame has none, as at a ghost."""
    truth = np.array([((COLUMNS - first_x - 2 * frame) / 16) ** 2 + ((ROWS - 62) / 7) ** 2 < 1
                      for frame in range(56)])
    is_wall = (COLUMNS > 56) & (ROWS >= 69) & (ROWS < 73)
    masks = subtract(film(truth, lambda frame, scene: np.where(is_wall, 75, scene), grain=2))
    assert (truth & ~masks)[:, :, first_x + 20:].sum((1, 2)).max() < 10
    assert_only_the_animal(masks[40:], truth[40:])


def test_a_shadow_over_half_the_arena_is_soon_learnt(subtract: Any) -> None:
    truth = walk(140)
    frames = film(truth, lambda frame, scene: scene * np.where(COLUMNS < 80 * (frame > 60), 0.6, 1))
    assert_only_the_animal(subtract(frames)[120:], truth[120:])


def test_an_uneven_change_of_light_is_soon_learnt(subtract: Any) -> None:
    truth = walk(130)
    frames = film(truth, lambda frame, scene: scene * (1 if frame < 60 else 0.5 + COLUMNS / WIDTH))
    masks = subtract(frames)
    assert masks[60].mean() > 0.3
    assert_only_the_animal(masks[110:], truth[110:])


def test_a_clipped_highlight_leaves_no_lasting_speck_when_the_light_fades(subtract: Any) -> None:
    glare = (abs(COLUMNS - 40) < 3) & (abs(ROWS - 40) < 3)
    frames = film(np.zeros((200, HEIGHT, WIDTH), bool),
                  lambda frame, scene: np.where(glare, 600, scene) * max(1 - frame / 400, 0.7))
    assert not subtract(frames)[170:].any()


def test_the_mask_is_nearer_the_truth_than_mog2s(subtract: Any) -> None:
    truth = walk(150, rest=50)
    frames = film(truth)
    ours, theirs = (overlaps(masks, truth)[SETTLED:] for masks in (subtract(frames), mog2(frames)))
    assert np.median(ours) > max(np.median(theirs), 0.95)


def test_it_finds_the_people_that_mog2_finds(subtract: Any) -> None:
    if not FOOTAGE.exists():
        pytest.skip("opencv-doc is not installed")
    video = cv2.VideoCapture(str(FOOTAGE))
    frames = np.array([cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2GRAY) for _ in range(100)])
    ours, theirs = subtract(frames)[60:], mog2(frames)[60:]
    people = np.array([cv2.medianBlur(mask.view(np.uint8), 5) > 0 for mask in theirs])
    assert (ours & people).sum() > 0.85 * people.sum()
    assert ours.sum() < 2 * people.sum()
    assert count_blobs(ours).mean() < count_blobs(theirs).mean() / 5


class Scene:
    """A served stage, and frames with or without a resting animal."""

    def __init__(self, daemon: Any) -> None:
        self.client = daemon.connect()
        self.client.subscribe_images(stage="background")
        self.frames = 0

    def show(self, has_animal: bool, count: int) -> float:
        """Returns the share of the animal's place that the last mask covers."""
        place = animal(0)
        for frame in film(np.array([place & has_animal] * count)):
            self.client.send(push=pictures.raw_frame(frame, self.frames))
            mask = pictures.pixels(self.client.next_image())
            self.frames += 1
        return float(np.mean(mask[place] > 0))

    def set(self, **values: Any) -> None:
        assert not self.client.set_params("background", **values).error


def test_a_client_freezes_and_resets_it_and_that_replays(serve: Any, fovea: Any,
                                                         backend: str) -> None:
    scene = Scene(serve("--backend", backend, config=PUSHED))
    assert scene.show(False, 11) == 0
    assert not scene.client.request(start_recording={"stream": "main"}).error
    assert scene.show(True, 2) > 0.9
    scene.set(threshold={"number": 3.5}, reset={"flag": False})
    assert scene.show(True, 2) > 0.9
    for has_animal in (True, False, True):
        scene.set(reset={"flag": True})
        assert scene.show(has_animal, 3) == 0
    scene.set(freeze={"flag": True})
    assert scene.show(False, 24) > 0.9
    scene.set(freeze={"flag": False})
    assert scene.show(False, 24) == 0
    assert not scene.client.request(stop_recording={"stream": "main"}).error
    for replayer in {backend, "cpu"}:
        assert "frames match" in fovea("replay", "kept", "--verify", "--backend", replayer)[1]


def test_the_viewers_button_counts_each_press(serve: Any, tmp_path: Path) -> None:
    daemon = serve("--source", "synthetic:arena?width=96&height=64", "--stage", "background")
    client = daemon.connect()
    with viewer(f"{daemon.url}/#stream=main", tmp_path) as browser:
        for presses in (1, 2):
            browser.click("button[aria-label=reset]")
            client.stream_info(
                "main", lambda info: info.stages[0].params["reset"].integer == presses)
