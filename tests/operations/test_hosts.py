"""What a deployment asks of its hosts: certificates, proxies and bubblewrap."""

import signal
import subprocess
import sys

import pytest

from aftermath.operations import diagnosis
from support.commands import Process, free_port

from .compose import services

CONNECT = """
import django, os
os.environ["DJANGO_SETTINGS_MODULE"] = "aftermath.settings"
django.setup()
from aftermath.queue.app import app
trusting = "?ssl_ca_certs=own.pem"
for made in (app.connection_for_read, app.connection_for_write):
    for host, query in (("127.0.0.1", ""), ("127.0.0.1", trusting), ("localhost", trusting)):
        try:
            made(os.environ["REDIS_URL"].replace("127.0.0.1", host) + query).connect()
            print("connected")
        except Exception as error:
            print("refused" if "CERTIFICATE_VERIFY_FAILED" in str(error) else error)
"""


def test_the_queue_trusts_only_a_certificate_that_is_vouched_for_and_names_the_host(program, tmp_path):
    names = ("-subj", "/CN=queue.test", "-addext", "subjectAltName=IP:127.0.0.1")
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem")
    subprocess.run([program("openssl"), "req", "-x509", *key, *names, "-out", "own.pem"], cwd=tmp_path, check=True)
    port, files = free_port(), ("--tls-cert-file", "own.pem", "--tls-key-file", "key.pem", "--tls-auth-clients", "no")
    listening = ("--bind", "127.0.0.1", "--port", "0", "--tls-port", str(port), "--save", "")
    server = Process([program("redis-server"), *listening, *files], cwd=tmp_path)
    try:
        server.until(lambda: "Ready to accept connections" in server.out)
        environment = {"AFTERMATH_HOME": str(tmp_path / "home"), "REDIS_URL": f"rediss://127.0.0.1:{port}/0"}
        done = Process([sys.executable, "-c", CONNECT], cwd=tmp_path, env=environment).wait()
    finally:
        server.signal_group(signal.SIGKILL).wait()

    assert done.out.splitlines() == ["refused", "connected", "refused"] * 2, done.err


def test_proxy_and_certificate_variables_reach_the_workers(program):
    given = {"HTTPS_PROXY": "http://proxy.test:3128", "no_proxy": "models.test", "SSL_CERT_FILE": "/etc/ours.pem"}

    assert given.items() <= services(program, **given)["worker"]["environment"].items()


@pytest.mark.parametrize(("version", "warned"), [("0.8.0", True), ("0.11.1", True), ("0.12.0", False), ("1.0", False)])
def test_doctor_warns_of_an_old_bubblewrap_without_failing(tmp_path, monkeypatch, version, warned):
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\necho bubblewrap {version}\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))

    (finding,) = diagnosis._bubblewrap()

    assert (finding.warning, "CVE-2026-87766" in finding.detail, finding.optional) == (warned, warned, True)
