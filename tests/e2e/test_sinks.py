"""Tables and videos of served streams: their names, rotation, budgets and losses."""

import json
import os
import re
import resource
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest

from changes import call, change, streams
from daemon import Daemon
from monitoring import Scrape, eventually, problems
from protocol import pb
from recordings import json_lines

EYE = "synthetic:eye?width=160&height=120&fps=200"
SPOTS = "synthetic:spots?width=320&height=240&fps=200"


def config(*sinks, source=EYE, stages='["pupil"]', more=""):
    return f"""[streams.eye]
               source = "{source}"
               stages = {stages}
               sinks = [{", ".join("{ " + sink + " }" for sink in sinks)}]
               {more}"""


def sink(daemon, name, stream="eye"):
    return next(one for one in streams(daemon)[stream]["sinks"] if one["name"] == name)


def wait_for_frames(daemon, name, count):
    goal = sink(daemon, name)["frames"] + count
    eventually(lambda: sink(daemon, name)["frames"] >= goal)


def packet_times(path):
    out = subprocess.check_output(["ffprobe", "-v", "error", "-show_entries", "packet=pts_time",
                                   "-of", "csv=p=0", path], text=True)
    return [float(line.strip(",")) for line in out.split()]


def test_a_served_file_gives_the_table_and_the_video_that_a_run_gives(fovea, serve, tmp_path):
    fovea("run", f"{EYE}&frames=40", "--output", "eye.y4m")
    fovea("run", "eye.y4m", "--stage", "pupil", "--stage", "sobel", "--results", "run.csv",
          "--output", "run.npy")
    daemon = serve(config=config(
        'type = "table", path = "out/{stream}-{input}.csv"', 'type = "table", path = "out/e.jsonl"',
        'type = "video", path = "out/last.npy"',
        'type = "video", path = "out/source.y4m", input = "source"',
        source="eye.y4m?loop=false", stages='["pupil", "sobel"]'))
    eventually(lambda: streams(daemon)["eye"]["state"] == "STREAM_STATE_ENDED")

    out = tmp_path / "out"
    served, ran = pd.read_csv(out / "eye-eye.csv"), pd.read_csv(tmp_path / "run.csv")
    assert list(served.columns.drop(["video_2_file", "video_2_frame"])) == list(ran.columns)
    same = ["frame_id", "pupil_x", "pupil_y"]
    assert len(served) == 40 and served[same].equals(ran[same])
    assert [line["pupil"]["x"] for line in json_lines((out / "e.jsonl").read_text())
            ] == pytest.approx(list(ran.pupil_x))
    assert np.array_equal(np.load(out / "last.npy"), np.load(tmp_path / "run.npy"))
    # A served stream's rate is that at which its frames really came. Its digits may take the room
    # of the optional fields after it.
    copy, original = (re.sub(rb" F\S+( Ip A1:1)?", b"", path.read_bytes(), count=1)
                      for path in (out / "source.y4m", tmp_path / "eye.y4m"))
    assert copy == original
    assert [one["name"] for one in streams(daemon)["eye"]["sinks"]] == [
        "clients", "table", "table_2", "video", "video_2"]
    assert Scrape(daemon).total("fovea_sink_frames_total", sink="video_2") == 40


def test_the_flags_of_run_work_for_serve(serve, tmp_path):
    daemon = serve("--source", EYE, "--stage", "pupil", "--results", tmp_path / "eye.csv",
                   "--output", tmp_path / "eye.npy")
    eventually(lambda: sink(daemon, "video", "main")["frames"] > 10)
    assert daemon.stop() == 0
    assert len(pd.read_csv(tmp_path / "eye.csv")) == len(np.load(tmp_path / "eye.npy")) > 10


def test_a_restart_replaces_no_file(serve, tmp_path):
    (tmp_path / "eye.csv").write_text("yesterday")
    daemon = serve(config=config('type = "table", path = "eye.csv"',
                                 'type = "video", path = "eye.npy", overwrite = true',
                                 more='record = "eye.mcap"'))
    wait_for_frames(daemon, "recording", 1)
    assert change(daemon, "PATCH", "eye", {"fps": 100}) == {"restarted": ["eye"]}
    wait_for_frames(daemon, "recording", 1)
    assert daemon.stop() == 0
    assert (tmp_path / "eye.csv").read_text() == "yesterday"
    for table, video in [("eye-2.csv", "eye.npy"), ("eye-3.csv", "eye-2.npy")]:
        assert len(pd.read_csv(tmp_path / table)) == len(np.load(tmp_path / video)) > 0
    assert sorted(path.name for path in tmp_path.glob("*.mcap")) == ["eye-2.mcap", "eye.mcap"]


def test_changes_are_noted_beside_a_table_and_new_columns_begin_a_new_one(serve, tmp_path):
    daemon = serve(config=config('type = "table", path = "eye.csv"'))
    client = daemon.connect()
    wait_for_frames(daemon, "table", 5)
    assert not client.set_params("pupil", "eye", radius_max={"number": 33}).error
    wait_for_frames(daemon, "table", 10)
    assert not client.request(set_stages=pb.SetStages(
        stream="eye", stages=[{"type": "stats"}])).error
    wait_for_frames(daemon, "table", 10)
    assert daemon.stop() == 0

    first, second = pd.read_csv(tmp_path / "eye.csv"), pd.read_csv(tmp_path / "eye-2.csv")
    assert "pupil_x" in first and "stats_mean" in second
    setups = json.loads((tmp_path / "eye.csv.json").read_text())["setups"]
    assert [setup["frame_id"] for setup in setups] == list(first.groupby("revision").frame_id.min())
    assert setups[1]["stages"][0]["params"]["radius_max"] == {"number": 33}


def test_rotation_loses_no_frame(serve, tmp_path):
    daemon = serve(config=config(
        'type = "table", path = "t/{time}-{stage}.csv", rotate_mib = 0.01',
        'type = "video", path = "v/{time}.npy", rotate_s = 0.1'))
    eventually(lambda: len(list(tmp_path.glob("v/*.npy"))) > 3)
    eventually(lambda: len(list(tmp_path.glob("t/*-pupil.csv"))) > 3)
    assert daemon.stop() == 0
    tables = sorted(tmp_path.glob("t/*-pupil.csv"))
    frames = pd.concat(map(pd.read_csv, tables)).frame_id.drop_duplicates()
    assert frames.is_monotonic_increasing
    assert len(frames) == sum(len(np.load(path)) for path in tmp_path.glob("v/*.npy"))
    assert all(path.stat().st_size <= 0.01 * 2**20 for path in tables)


@pytest.mark.parametrize("kind, extension", [("table", "jsonl"), ("video", "y4m")])
def test_a_budget_deletes_only_its_own_oldest_files_also_of_earlier_runs(
        serve, tmp_path, kind, extension):
    text = config(f'type = "{kind}", path = "out/{{time}}.{extension}", budget_mib = 0.5',
                  source=SPOTS.replace("320", "160").replace("240", "120"), stages='["spots"]')

    def files():
        return sorted((tmp_path / "out").glob(f"2*.{extension}"))

    daemon = serve(config=text)
    eventually(lambda: len(files()) > 4)
    assert daemon.stop() == 0
    renamed, edited, *earlier = files()
    kept = {renamed.rename(renamed.with_name(f"2-good.{extension}")), edited}
    edited.write_text("mine now")

    daemon = serve(config=text)
    eventually(lambda: sink(daemon, kind)["bytes"] > 2**20)
    assert sink(daemon, kind)["lost_frames"] == 0
    assert daemon.stop() == 0
    assert kept <= set(files()) and not set(earlier) & set(files())
    used = sum(path.stat().st_size for path in (tmp_path / "out").glob("2*") if path not in kept)
    assert 0.3 * 2**20 < used <= 0.5 * 2**20


def test_a_stalled_disk_delays_nothing_else_and_each_loss_is_counted(serve, tmp_path):
    os.mkfifo(tmp_path / "slow.y4m")
    daemon = serve(config=config('type = "video", path = "slow.y4m", buffer_mib = 1',
                                 'type = "table", path = "eye.csv"'))
    eventually(lambda: sink(daemon, "video")["lost_frames"] > 20)
    client = daemon.connect()
    client.subscribe_results("eye")
    client.take("result", 20)
    assert "raise 'buffer_mib'" in problems(daemon)[0]
    scrape = Scrape(daemon)
    assert scrape.total("fovea_sink_frames_lost_total", sink="video", reason="backlog") > 20
    assert scrape.total("fovea_sink_healthy", sink="video") == 0
    assert scrape.total("fovea_sink_healthy", sink="table") == 1

    daemon.terminate()
    written = (tmp_path / "slow.y4m").read_bytes().count(b"FRAME\n")
    lost = int(daemon.wait_for_output(r"'slow.y4m' lacks (\d+) frames")[1])
    assert daemon.wait() == 0
    assert written + lost == len(pd.read_csv(tmp_path / "eye.csv"))


def test_a_full_disk_leaves_whole_rows_and_the_table_goes_on_once_there_is_room(serve, tmp_path):
    daemon = serve(config=config('type = "table", path = "eye.csv"'))
    wait_for_frames(daemon, "table", 1)
    table = tmp_path / "eye.csv"
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (table.stat().st_size + 20000, unlimited))
    eventually(lambda: sink(daemon, "table")["lost_frames"] > 5)
    assert "cannot write" in problems(daemon)[0]
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    wait_for_frames(daemon, "table", 5)
    assert daemon.stop() == 0
    assert len({line.count(",") for line in table.read_text().splitlines()}) == 1


@pytest.mark.parametrize("kind, name", [("table", "eye.csv"), ("video", "eye.y4m")])
def test_a_file_that_is_deleted_is_reported_and_begun_again(serve, tmp_path, kind, name):
    daemon = serve(config=config(f'type = "{kind}", path = "{name}"'))
    wait_for_frames(daemon, kind, 1)
    (tmp_path / name).unlink()
    daemon.wait_for_output("was deleted")
    wait_for_frames(daemon, kind, 3)
    assert sink(daemon, kind)["lost_frames"] > 0 and (tmp_path / name).stat().st_size > 0


def test_a_live_video_keeps_its_times_and_outlasts_a_kill(binary, tmp_path):
    path = tmp_path / "eye.toml"
    path.write_text(config('type = "video", path = "eye.mp4"', source=EYE.replace("200", "50")))
    daemon = Daemon(binary, [path], 0, {"FOVEA_BACKEND": "cpu"})
    try:
        daemon.wait_until_listening()
        wait_for_frames(daemon, "video", 20)
        os.kill(daemon.pid, signal.SIGSTOP)
        time.sleep(1)
        os.kill(daemon.pid, signal.SIGCONT)
        wait_for_frames(daemon, "video", 120)
        frames = sink(daemon, "video")["frames"]
    finally:
        os.kill(daemon.pid, signal.SIGKILL)
        daemon.wait()
    times = packet_times(tmp_path / "eye.mp4")
    assert len(times) > frames - 75
    assert np.diff(times).max() >= 1


def test_a_video_whose_stage_is_gone_counts_its_losses(serve):
    daemon = serve(config=config('type = "video", path = "eye.npy", input = "sobel"',
                                 stages='["sobel"]'))
    assert not daemon.connect().request(set_stages=pb.SetStages(stream="eye")).error
    eventually(lambda: sink(daemon, "video")["lost_frames"] > 3)
    assert "no stage 'sobel'" in problems(daemon)[0]


@pytest.mark.parametrize("text, complaint", [
    ('type = "tabel", path = "a.csv"', "did you mean 'table'"),
    ('type = "clients"', "adds the sink 'clients' itself"),
    ('path = "a.csv"', "with a 'type'"),
    ('type = "table"', "needs a path"),
    ('type = "table", path = "a.txt"', "must end in .jsonl or .csv"),
    ('type = "table", path = "{strem}.csv"', "did you mean '{stream}'"),
    ('type = "table", path = "{stage}/a.csv"', "only in the file's name"),
    ('type = "table", path = "a.csv", rotate_s = 60', "put {time} in its name"),
    ('type = "table", path = "a.csv", rotate = 60', "unknown key 'rotate'"),
    ('type = "video", path = "a.mp4", input = "pupl"', "did you mean 'pupil'"),
    ('type = "video", path = "{time}/%d.png", budget_mib = 9', "cannot rotate"),
])
def test_a_mistake_in_a_sink_is_named_with_its_line(fovea, tmp_path, text, complaint):
    (tmp_path / "rig.toml").write_text(config(text))
    _, err = fovea("check", "rig.toml", status=2)
    assert "rig.toml:4: " in err and complaint in err


def test_two_streams_may_not_write_one_file(fovea, tmp_path):
    one = config('type = "table", path = "a.csv"')
    (tmp_path / "rig.toml").write_text(one + "\n" + one.replace("streams.eye", "streams.other"))
    assert "{stream}" in fovea("check", "rig.toml", status=2)[1]


def test_a_clients_sinks_keep_to_the_allow_list(serve, tmp_path):
    (tmp_path / "allowed").mkdir()
    (tmp_path / "allowed/away").symlink_to(tmp_path)
    daemon = serve(config='[api]\nrecord_paths = ["allowed"]')

    def put(name, path, kind="table"):
        body = {"source": EYE, "sinks": [{"type": kind, "path": path}]}
        return call(daemon, "PUT", f"/api/streams/{name}", body)[0]

    assert put("a", "a.csv") == put("a", "-") == put("a", "allowed/../a.csv") == 403
    assert put("a", "a.npy", "video") == put("a", "allowed/socket", "shm") == 403
    assert put("away", "allowed/{stream}/a.csv") == 403
    assert put("a", "allowed/{stream}/a.csv") == 200
    eventually((tmp_path / "allowed/a/a.csv").exists)
    assert change(daemon, "PATCH", "a", {"sinks": None}) == {"restarted": ["a"]}
    assert [one["name"] for one in streams(daemon)["a"]["sinks"]] == ["clients"]


def test_results_do_not_depend_on_the_rate_at_which_they_are_read(serve, backend):
    daemon = serve("--backend", backend, "--source", "synthetic:spots?width=320&height=240&fps=30",
                   "--stage", "spots")
    client = daemon.connect()
    client.subscribe_results(max_rate=1)
    first, *later = client.take("result", 4)
    ids = {spot.id for result in later for spot in result.spots}
    assert len(ids) < 1.5 * len(first.spots)
