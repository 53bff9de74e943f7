"""Results on their way to real NATS servers, through outages too."""

import os
import re
import signal

import numpy as np
import pytest

import pictures
from changes import change, streams
from monitoring import Scrape, eventually
from nats_client import NatsClient
from nats_relay import Relay
from nats_server import cluster_configs
from protocol import ROOT, pb

ALL_RESULTS = "fovea.results.>"
SHORT_WINDOW_NS = 10**9
PUSHED = '[streams.main]\nsource = "push:"\n'
# Its results take 12 bytes for each body.
BULKY = '[streams.bulky]\nsource = "nbody:?bodies={}&width=16&height=16&fps=200&frames={}"\n'


def config(url, tables=PUSHED, keys=""):
    return f'[nats]\nurl = "{url}"\n{keys}\n{tables}'


def frame_ids(messages):
    return [pb.Result.FromString(message.data).frame_id for message in messages]


def count(daemon, what, **labels):
    """One of the counts of results, from a scrape that must balance."""
    scrape = Scrape(daemon)

    def total(name, **wanted):
        return scrape.total(f"fovea_nats_results_{name}", **wanted)

    assert total("offered_total") == sum(
        total(name) for name in ("acknowledged_total", "lost_total", "buffered"))
    return total(what if what == "buffered" else f"{what}_total", **labels)


def wait_for_count(daemon, what, number, **labels):
    eventually(lambda: count(daemon, what, **labels) >= number)
    assert count(daemon, what, **labels) == number


def wait_for_connection(daemon, state=1):
    eventually(lambda: Scrape(daemon).total("fovea_nats_connected") == state)


def push(client, ids, stream="main"):
    for frame_id in ids:
        client.send(push=pictures.raw_frame(np.zeros((2, 2), np.uint8), frame_id, stream))
        assert client.next("result").frame_id == frame_id


def stored(server):
    with NatsClient(server.port) as client:
        return client.read_stream()


def stream_config(server):
    with NatsClient(server.port) as client:
        return client.api("STREAM.INFO.FOVEA_RESULTS")["config"]


def create_stream(server, **settings):
    with NatsClient(server.port) as client:
        answer = client.api("STREAM.CREATE.FOVEA_RESULTS", name="FOVEA_RESULTS",
                            subjects=[ALL_RESULTS], **settings)
        assert "error" not in answer


def freeze(server):
    os.kill(server.process.pid, signal.SIGSTOP)
    os.waitid(os.P_PID, server.process.pid, os.WSTOPPED)


def test_the_example_on_the_page_stores_results_from_frame_0(nats, serve):
    server = nats()
    page = (ROOT / "docs/operations/nats.md").read_text()
    example = re.search(r"```toml\n(.*?)```", page, re.S)[1]
    with NatsClient(server.port) as client:
        results = client.subscribe("fovea.results.eye")
        daemon = serve(config=example.replace("nats://127.0.0.1:4222", server.url))
        first = pb.Result.FromString(results.next().data)
    assert (first.stream, first.frame_id) == ("eye", 0) and first.pupil.a > 0
    offered = count(daemon, "offered")
    assert daemon.stop() == 0
    messages = stored(server)
    assert len(messages) >= offered and frame_ids(messages)[0] == 0
    made = stream_config(server)
    assert (made["storage"], made["num_replicas"]) == ("file", 1)
    assert (made["max_age"], made["max_bytes"]) == (86400 * 10**9, 2**30)


def test_subscribers_get_what_clients_get_also_of_a_stream_added_later(nats, serve):
    server = nats()
    with NatsClient(server.port) as watcher:
        results = watcher.subscribe(ALL_RESULTS)
        daemon = serve("--nats", server.url)
        assert not streams(daemon)
        change(daemon, "PUT", "main", {"source": "push:"})
        client = daemon.connect()
        client.send(push=pictures.raw_frame(pictures.dark_disc(40, 30, x=9, y=9, radius=4), 7))
        message = results.next()
        assert message.subject == "fovea.results.main"
        assert pb.Result.FromString(message.data) == client.next("result")
        change(daemon, "DELETE", "main")
        change(daemon, "PUT", "main", {"source": "push:"})
        push(client, [8, 9])
        assert frame_ids(results.take(2)) == [8, 9]
        wait_for_count(daemon, "acknowledged", 3, stream="main")
        assert "error" in watcher.api("STREAM.INFO.FOVEA_RESULTS")


def test_results_wait_for_a_server_and_ids_differ_between_runs(nats, serve):
    server = nats()
    server.kill()
    keys = "jetstream = true\njetstream_max_mib = 8\njetstream_max_age_s = 600"
    daemon = serve(config=config(server.url, keys=keys))
    push(daemon.connect(), range(20))
    daemon.wait_for_output("cannot connect to NATS at .* nats-server runs there")
    assert (count(daemon, "buffered"), count(daemon, "sent")) == (20, 0)
    server.start()
    wait_for_count(daemon, "acknowledged", 20)
    again = serve("--jetstream", config=config(server.url))
    push(again.connect(), range(20))
    assert again.stop() == 0
    assert frame_ids(stored(server)) == 2 * list(range(20))
    assert stream_config(server)["max_bytes"] == 8 * 2**20


def test_a_full_buffer_loses_the_oldest_and_shutdown_counts_the_rest(nats, serve):
    server = nats()
    server.kill()
    text = config(server.url, BULKY.format(1000, 120), "buffer_mib = 1")
    daemon, abandoned = serve("--jetstream", config=text), serve(config=text)
    for one in daemon, abandoned:
        wait_for_count(one, "offered", 120)
    lost = int(count(daemon, "lost", reason="buffer_full"))
    assert 0 < lost < 60 and Scrape(daemon).total("fovea_nats_buffer_bytes") <= 2**20
    daemon.wait_for_output(r"lost \d+ results? on the way to NATS: .* raise buffer_mib")
    assert abandoned.stop() == 0
    abandoned.wait_for_output(f"lost {120 - lost} results .* when the daemon stopped")
    server.start()
    wait_for_count(daemon, "acknowledged", 120 - lost)
    assert frame_ids(stored(server)) == list(range(lost, 120))


@pytest.mark.parametrize("limit", ["max_payload", "max_msg_size"])
def test_a_result_that_is_too_large_holds_no_other_up(nats, serve, limit):
    server = nats("max_payload: 4096" if limit == "max_payload" else "")
    create_stream(server, max_msg_size=4096 if limit == "max_msg_size" else -1)
    daemon = serve("--jetstream", config=config(server.url, BULKY.format(500, 3) + PUSHED))
    wait_for_count(daemon, "lost", 3, stream="bulky", reason="too_large")
    daemon.wait_for_output(f"too large; raise .*{limit}")
    push(daemon.connect(), [1])
    wait_for_count(daemon, "acknowledged", 1, stream="main")


def test_a_frozen_server_is_noticed_and_only_jetstream_makes_up_for_it(nats, serve):
    server = nats()
    create_stream(server, duplicate_window=SHORT_WINDOW_NS)
    storing = serve("--jetstream", config=config(server.url))
    plain = serve(config=config(server.url, PUSHED.replace("main", "plain")))
    client, plain_client = storing.connect(), plain.connect()
    wait_for_connection(plain)
    push(client, [0])
    wait_for_count(storing, "acknowledged", 1)
    freeze(server)
    push(plain_client, [0], "plain")
    push(client, range(1, 6))
    for daemon in storing, plain:
        wait_for_connection(daemon, 0)
    wait_for_count(plain, "lost", 1, reason="unconfirmed")
    server.kill()
    server.start()
    wait_for_count(storing, "acknowledged", 6)
    assert frame_ids(stored(server)) == list(range(6)) and count(storing, "resent") > 0


def test_results_whose_answers_got_lost_are_not_doubled_after_the_window(nats, serve):
    server = nats()
    create_stream(server, duplicate_window=SHORT_WINDOW_NS)
    with Relay(server.port) as relay:
        daemon = serve("--jetstream", config=config(relay.url))
        client = daemon.connect()
        push(client, [0])
        wait_for_count(daemon, "acknowledged", 1)
        relay.swallow_answers()
        push(client, range(1, 6))
        wait_for_count(daemon, "acknowledged", 6)
    assert frame_ids(stored(server)) == list(range(6)) and count(daemon, "resent") == 0


def test_a_cluster_loses_the_only_server_that_the_daemon_was_told_of(nats, serve):
    first, *others = [nats(text) for text in cluster_configs(3)]
    ticking = '[streams.main]\nsource = "synthetic:bars?width=8&height=8&fps=200"\n'
    daemon = serve("--jetstream", config=config(first.url, ticking))
    eventually(lambda: count(daemon, "acknowledged") > 20)
    assert stream_config(first)["num_replicas"] == 3
    first.kill()
    goal = count(daemon, "offered") + 20
    eventually(lambda: count(daemon, "acknowledged") > goal)
    change(daemon, "DELETE", "main")
    eventually(lambda: count(daemon, "buffered") == 0)
    ids = frame_ids(stored(others[0]))
    assert len(ids) == len(set(ids)) == count(daemon, "offered")


def test_a_server_without_jetstream_is_named_as_the_cause(nats, serve):
    server = nats("accounts { plain { users: [{user: a, password: b}] } }")
    daemon = serve("--jetstream", config=config(server.url.replace("//", "//a:b@")))
    push(daemon.connect(), [0])
    daemon.wait_for_output("results wait: .* enable it for this account")
    assert count(daemon, "buffered") == 1


def test_a_forbidden_subject_is_a_loss(nats, serve):
    server = nats('authorization { users: [{user: a, password: b, '
                  'permissions: {publish: {deny: "fovea.results.main"}}}] }')
    daemon = serve(config=config(server.url.replace("//", "//a:b@")))
    push(daemon.connect(), range(3))
    wait_for_count(daemon, "lost", 3, reason="forbidden")
    daemon.wait_for_output("let the user publish to fovea.results")
