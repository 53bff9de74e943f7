"""The .deb, unpacked. tests/guest/test_service.py installs it under a real systemd."""

import gzip
import re
import subprocess

import pytest

from daemon import Daemon
from protocol import ROOT


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def package(binary, tool, tmp_path_factory):
    tool("dpkg-shlibdeps")
    folder = tmp_path_factory.mktemp("package")
    subprocess.run(["cpack", "--config", binary.parent / "CPackConfig.cmake", "-B", folder],
                   cwd=folder, check=True)
    [path] = folder.glob("fovea_*.deb")
    return path


@pytest.fixture(scope="module")
def root(package):
    folder = package.parent / "root"
    subprocess.run(["dpkg-deb", "--raw-extract", package, folder], check=True)
    return folder


def test_it_holds_what_a_service_needs(package, root):
    for path in ("usr/lib/systemd/system/fovea.socket", "usr/share/man/man1/fovea.1.gz",
                 "usr/share/doc/fovea/docs/operations/service.md", "etc/fovea/fovea.toml",
                 "usr/lib/udev/rules.d/60-fovea.rules", "usr/lib/sysctl.d/30-fovea.conf"):
        assert (root / path).is_file()
    assert (root / "DEBIAN/conffiles").read_text().split() == ["/etc/fovea/fovea.toml"]
    unit = (root / "usr/lib/systemd/system/fovea.service").read_text()
    assert 'ExecStart="/usr/bin/fovea" serve "/etc/fovea/fovea.toml"\n' in unit
    assert "/usr/local" not in unit
    assert "libprotobuf" in output_of("dpkg-deb", "--field", package, "Depends")
    assert "libaravis" in output_of("dpkg-deb", "--field", package, "Recommends")
    assert "libaravis" not in output_of("dpkg-deb", "--field", package, "Depends")
    for line in output_of("dpkg-deb", "--contents", package).splitlines():
        assert re.match(r"(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--) root/root", line)


def test_its_messages_compile(root, tmp_path):
    folder = root / "usr/share/fovea/proto"
    names = sorted(path.relative_to(folder) for path in folder.rglob("*.proto"))
    assert names == sorted(path.relative_to(ROOT / "proto")
                           for path in (ROOT / "proto/fovea").rglob("*.proto"))
    subprocess.run(["protoc", f"--python_out={tmp_path}", *names], cwd=folder, check=True)


def test_it_serves_the_demo_and_the_viewer(root, monkeypatch):
    program = root / "usr/bin/fovea"
    monkeypatch.chdir(root)
    assert "is valid" in output_of(program, "check", "etc/fovea/fovea.toml")
    daemon = Daemon(program, [], 0, {"FOVEA_BACKEND": "cpu"})
    try:
        daemon.wait_until_listening()
        assert b"app.js" in daemon.get("/").read()
        assert b"fovea.v1" in daemon.get("/app.js").read()
        assert '"frame_id"' in output_of(program, "tail", daemon.url, "eye", "-n", "1")
    finally:
        assert daemon.stop() == 0


def test_a_purge_removes_the_cache_and_keeps_the_recordings(root, tmp_path):
    for place in ("lib", "cache"):
        (tmp_path / f"var/{place}/private/fovea").mkdir(parents=True)
        (tmp_path / f"var/{place}/fovea").symlink_to("private/fovea")
        (tmp_path / f"var/{place}/fovea/file").touch()
    said = output_of(root / "DEBIAN/postrm", "purge", env={"DPKG_ROOT": str(tmp_path)})
    assert "kept" in said
    assert (tmp_path / "var/lib/fovea/file").exists()
    assert not (tmp_path / "var/cache/private/fovea").exists()


def options_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


def options_in_help(text):
    return options_in(" ".join(re.findall(r"^ +(-[\w, -]*?)(?= [A-Z]|  |$)", text, re.M)))


def test_the_man_page_has_each_command_with_its_options(binary):
    page = gzip.decompress((binary.parent / "packaging/fovea.1.gz").read_bytes()).decode()
    page = page.replace("\\-", "-")
    overview = output_of(binary, "--help")
    general = options_in_help(overview)
    assert options_in(re.search(r"^\.SH OPTIONS(.*?)^\.SH", page, re.M | re.S)[1]) == general

    commands = re.findall(r"^  (\w+)", overview.partition("Subcommands:")[2], re.M)
    sections = dict(re.findall(r"^\.SS fovea (\w+)(.*?)(?=^\.S[SH])", page, re.M | re.S))
    assert "serve" in commands
    assert sorted(sections) == sorted(commands)
    for command in commands:
        expected = options_in_help(output_of(binary, command, "--help")) - general
        assert options_in(sections[command]) == expected, command


def test_the_man_page_is_well_formed(tool):
    subprocess.run([tool("mandoc"), "-Tlint", "-Werror", ROOT / "packaging/fovea.1"], check=True)
