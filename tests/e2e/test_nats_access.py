"""Credentials and TLS, against real NATS servers."""

import re
import shutil

import pytest

from certificates import write_certificate
from monitoring import Scrape, eventually
from nats_keys import NKey, credentials_text
from nats_server import free_ports
from protocol import ROOT

SOURCE = ("--source", "synthetic:bars?width=8&height=8&frames=1")
WRONG_LOGIN = "Authorization Violation.*give the right user and password"
UNLIMITED = {"subs": -1, "data": -1, "payload": -1}


@pytest.fixture
def admitted(serve):
    def check(*arguments, **options):
        daemon = serve(*SOURCE, *arguments, **options)
        eventually(lambda: Scrape(daemon).total("fovea_nats_results_acknowledged_total") == 1)
        return daemon.output

    return check


@pytest.fixture
def refused(serve):
    """The daemon serves all the same, and says why."""
    def check(reason, *arguments, **options):
        daemon = serve(*arguments, **options)
        daemon.wait_for_output(f"cannot connect to NATS at .*{reason}")
        assert Scrape(daemon).total("fovea_nats_connected") == 0
        return daemon.output

    return check


@pytest.fixture
def nkey(tool, tmp_path):
    tool("openssl")
    return lambda name, kind="U": NKey(tmp_path / f"{name}.pem", kind)


def with_login(server, login):
    return server.url.replace("//", f"//{login}@")


def tls_config(certificate, key, more=""):
    return f'tls {{ cert_file: "{certificate}", key_file: "{key}"\n{more} }}\n'


def test_a_password(nats, admitted, refused):
    server = nats('authorization { user: cam, password: "se,cr@et" }')
    output = admitted("--nats", with_login(server, "cam:se%2Ccr@et"))
    output += admitted("--nats", server.url, env={"NATS_USER": "cam", "NATS_PASSWORD": "se,cr@et"})
    output += refused(WRONG_LOGIN, "--nats", with_login(server, "cam:guess-cr@et"))
    assert "cr@et" not in output


def test_a_token_and_a_second_server(nats, admitted, refused):
    server = nats('authorization { token: "sesame" }')
    dead = f"nats://sesame@127.0.0.1:{free_ports(1)[0]}"
    output = admitted("--nats", f"{dead}, {with_login(server, 'sesame')}")
    output += refused(WRONG_LOGIN, "--nats", with_login(server, "sesame2"))
    assert "sesame" not in output


def test_an_nkey_from_a_flag_wins_over_the_config(nats, admitted, refused, nkey, tmp_path):
    known, stranger = nkey("known"), nkey("stranger")
    (tmp_path / "known.nk").write_text(known.seed + "\n")
    (tmp_path / "stranger.nk").write_text(stranger.seed)
    server = nats(f"authorization {{ users: [{{nkey: {known.public}}}] }}")
    config = f'[nats]\nurl = "{server.url}"\nnkey_file = "stranger.nk"\n'
    refused(WRONG_LOGIN, config=config, env={"NATS_NKEY": str(tmp_path / "known.nk")})
    admitted("--nkey", tmp_path / "known.nk", config=config)


def test_a_credentials_file(nats, admitted, refused, nkey, tmp_path):
    operator, account, system = nkey("o", "O"), nkey("a", "A"), nkey("s", "A")
    user = nkey("u")
    accounts = ", ".join(
        f'{one.public}: "{operator.issue(one, type="account", limits={**UNLIMITED, "conn": -1})}"'
        for one in (account, system))
    server = nats(f'operator: "{operator.issue(operator, type="operator")}"\n'
                  f"system_account: {system.public}\n"
                  f"resolver: MEMORY\nresolver_preload: {{ {accounts} }}")
    for name, issuer in ("good", account), ("bad", nkey("x", "A")):
        jwt = issuer.issue(user, type="user", **UNLIMITED)
        (tmp_path / name).write_text(credentials_text(jwt, user))
    admitted("--nats", server.url, env={"NATS_CREDS": str(tmp_path / "good")})
    assert user.seed not in refused(WRONG_LOGIN, "--nats", server.url, "--creds", tmp_path / "bad")


def test_a_server_must_prove_its_name(nats, admitted, refused, tmp_path):
    certificate, key = write_certificate(tmp_path / "server", "IP:127.0.0.1")
    server = nats(tls_config(certificate, key))
    admitted("--nats", server.url, "--tlsca", certificate)
    refused("self.signed.*--tlsca", "--nats", server.url)
    refused("mismatch.*a host name that the server's certificate lists",
            "--nats", f"tls://localhost:{server.port}", "--tlsca", certificate)
    refused("turn TLS on", "--nats", f"tls://127.0.0.1:{nats().port}")


def test_the_example_on_the_page(nats, admitted, refused, nkey, tmp_path):
    certificate, key = write_certificate(tmp_path / "server", "DNS:localhost")
    own, own_key = write_certificate(tmp_path / "client", "DNS:camera.example")
    user = nkey("user")
    (tmp_path / "camera-host.nk").write_text(user.seed)
    for path, name in (certificate, "ca.pem"), (own, "camera-host.pem"):
        shutil.copy(path, tmp_path / name)
    shutil.copy(own_key, tmp_path / "camera-host.key")
    server = nats(tls_config(certificate, key, f'ca_file: "{own}", verify: true')
                  + f"authorization {{ users: [{{nkey: {user.public}}}] }}")
    page = (ROOT / "docs/operations/nats.md").read_text()
    example = re.findall(r"```toml\n(.*?)```", page, re.S)[1]
    admitted(config=example.replace("4222", str(server.port)))
    refused("--tlscert", "--nats", f"tls://localhost:{server.port}", "--tlsca", certificate)


def test_settings_that_cannot_work_are_bad_usage(fovea, nkey, tmp_path):
    seed = nkey("user").seed
    (tmp_path / "junk").write_text("hush")
    (tmp_path / "damaged").write_text(seed[:10] + ("B" if seed[10] == "A" else "A") + seed[11:])
    url = ("--nats", f"127.0.0.1:{free_ports(1)[0]}")
    for arguments, message in [
        (("--nats", "http://a:hush@127.0.0.1"), "unknown scheme"),
        (("--nats", "nats://a:hush,x@127.0.0.1"), "%2C for a comma"),
        (("--nats", ""), "no valid host"),
        (("--jetstream",), "--jetstream needs --nats"),
        (("--creds", "junk"), "need --nats"),
        ((*url, "--node", "a.b"), "cannot be a node's name"),
        ((*url, "--creds", "absent"), "'absent': No such file"),
        ((*url, "--creds", "junk"), "does not hold a user's JWT"),
        ((*url, "--nkey", "damaged"), "does not hold a user's seed"),
        ((*url, "--nkey", seed), "a secret, where its file's path belongs"),
        ((*url, "--nkey", "junk", "--creds", "junk"), "not both"),
        ((*url, "--tlsca", "junk"), "no certificate"),
        ((*url, "--tlscert", "junk"), "--tlskey"),
        ((*url, "--tlscert", "junk", "--tlskey", "junk"), "not a certificate and its key"),
    ]:
        _, error = fovea("serve", "--listen", "127.0.0.1:0", *arguments, status=2)
        assert message in error and "hush" not in error and seed not in error


def test_check_names_the_lines_of_a_bad_table(fovea, tmp_path):
    (tmp_path / "c.toml").write_text('[nats]\nurl = "hush@"\nbuffer_mib = 0\njetstrem = true\n')
    _, error = fovea("check", "c.toml", status=2)
    assert re.search(r"c.toml:2: .*no valid host.*\n.*:3: .*buffer_mib.*\n.*:4: .*jetstream", error)
    assert "hush" not in error


def test_the_environment_alone_joins_nothing(nats, serve):
    daemon = serve(*SOURCE, env={"NATS_URL": nats().url, "NATS_CREDS": "absent"})
    assert "fovea_nats" not in Scrape(daemon).text
