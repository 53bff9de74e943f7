"""Self-signed certificates, for the daemon and for cameras."""

import shutil
import ssl
import subprocess

import pytest


def write_certificate(folder, names="IP:127.0.0.1"):
    """Returns its path and its key's. They are named like the daemon's credentials."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    folder.mkdir(exist_ok=True)
    certificate, key = folder / "fovea.tls_certificate", folder / "fovea.tls_key"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", "/CN=test", "-addext", f"subjectAltName={names}", "-days", "2",
         "-keyout", key, "-out", certificate],
        check=True, capture_output=True)
    return certificate, key


def make_certificate(folder, names="IP:127.0.0.1,DNS:fovea.example"):
    """Writes one, and returns an SSLContext that trusts it."""
    return ssl.create_default_context(cafile=write_certificate(folder, names)[0])
