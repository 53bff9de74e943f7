"""TLS, with certificates that the tests make."""

import json
import socket
import ssl
import urllib.error

import pytest
from websockets.exceptions import ConnectionClosed

import pictures
from certificates import make_certificate
from changes import call, reload_by_signal
from process import TIMEOUT_S

STREAMS = """
[streams.bars]
source = "synthetic:bars?width=320&height=240&fps=20"

[streams.main]
source = "push:"
"""
CONFIG = """[server]
tls_certificate = "fovea.tls_certificate"
tls_key = "fovea.tls_key"
""" + STREAMS


@pytest.fixture
def daemon(serve, tmp_path):
    trust = make_certificate(tmp_path)
    daemon = serve(config=CONFIG)
    daemon.tls = trust
    return daemon


def test_pages_pictures_and_frames_pass_through_tls(daemon):
    assert daemon.url.startswith("https://")
    assert len(daemon.get("/app.js").read()) > 1 << 16
    assert pictures.decode_jpeg(daemon.get("/streams/bars/snapshot.jpg").read()).shape[0] == 240
    with daemon.get("/streams/bars/mjpeg") as mjpeg:
        assert mjpeg.read(30_000).count(b"Content-Type: image/jpeg") > 1
    body = b'{"source": "push:"' + b" " * 100_000 + b"}"
    assert daemon.get("/api/streams/new", method="PUT", data=body).status == 200

    client = daemon.connect(origin=daemon.url)
    client.subscribe_images()
    for frame_id, shape in enumerate([(4, 4), (1080, 1920), (100, 163)]):
        values = pictures.noise(*shape)
        client.send(push=pictures.raw_frame(values, frame_id))
        assert client.next_image().data == values.tobytes()

    daemon.terminate()
    with pytest.raises(ConnectionClosed, match="1001"):
        client.next("gap")


def test_the_certificates_names_are_the_daemons(daemon):
    assert daemon.get("/healthz", headers={"Host": "fovea.example"}).status == 200
    assert daemon.get("/healthz", headers={"Host": "other.example"}).status == 403


def test_plain_http_is_told_to_use_tls(daemon, fovea):
    status, text = call(daemon, "GET", "/api/streams")
    assert status == 400 and "https://" in text
    assert "wss://" in fovea("tail", f"127.0.0.1:{daemon.port}", "bars", status=1)[1]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_versions_before_1_2_are_refused(daemon):
    def shake_hands(version):
        daemon.tls.minimum_version = daemon.tls.maximum_version = version
        daemon.tls.set_ciphers("ALL:@SECLEVEL=0")
        with socket.create_connection(("127.0.0.1", daemon.port), TIMEOUT_S) as plain:
            with daemon.tls.wrap_socket(plain, server_hostname="127.0.0.1") as secure:
                return secure.version()

    assert shake_hands(ssl.TLSVersion.TLSv1_2) == "TLSv1.2"
    with pytest.raises(ssl.SSLError, match="ALERT_PROTOCOL_VERSION"):
        shake_hands(ssl.TLSVersion.TLSv1_1)


def test_a_reload_takes_up_a_renewed_certificate(daemon, tmp_path):
    client = daemon.connect()
    renewed = make_certificate(tmp_path)
    assert "reloaded: " in reload_by_signal(daemon)
    with pytest.raises(urllib.error.URLError, match="CERTIFICATE_VERIFY_FAILED"):
        daemon.get("/healthz")
    daemon.tls = renewed
    client.subscribe_results("bars")
    assert client.next("result").stream == "bars"

    (tmp_path / "fovea.tls_key").write_text("half written")
    assert "not reloaded" in reload_by_signal(daemon)
    assert daemon.get("/healthz").status == 200


def test_tail_checks_the_certificate(serve, fovea, tmp_path):
    make_certificate(tmp_path, "IP:127.0.0.1")
    daemon = serve(config=STREAMS, env={"CREDENTIALS_DIRECTORY": tmp_path})
    trust = {"SSL_CERT_FILE": str(tmp_path / "fovea.tls_certificate")}
    for url in (daemon.url, f"wss://127.0.0.1:{daemon.port}/ws"):
        assert json.loads(fovea("tail", url, "bars", "-n", "1", env=trust)[0])["stream"] == "bars"
    assert "not trusted: self-signed" in fovea("tail", daemon.url, "bars", status=1)[1]
    make_certificate(tmp_path, "DNS:fovea.example")
    reload_by_signal(daemon)
    assert "mismatch" in fovea("tail", daemon.url, "bars", status=1, env=trust)[1]

    plain = serve(config=STREAMS)
    assert "use ws://" in fovea("tail", f"wss://127.0.0.1:{plain.port}", "bars", status=1)[1]


def test_wrong_files_are_named(fovea, tmp_path):
    make_certificate(tmp_path)
    make_certificate(tmp_path / "other")
    for config, cause in (
        (CONFIG.replace('"fovea.tls_key', '"other/fovea.tls_key'), "does not belong"),
        (CONFIG.replace('"fovea.tls_key', '"missing'), "missing: No such file"),
        (CONFIG.replace('"fovea.tls_key', '"fovea.tls_certificate'), "must be a PEM private key"),
        (CONFIG.replace('"fovea.tls_certificate', '"fovea.tls_key'), "the TLS certificate"),
        (CONFIG.replace("\ntls_key", "\n#"), "needs tls_key too"),
    ):
        (tmp_path / "config.toml").write_text(config)
        assert cause in fovea("check", "config.toml", status=2)[1]
