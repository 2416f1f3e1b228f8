"""What docker-compose.yml and the Dockerfile grant. No test builds the image."""

import json
import re
import subprocess
import sys
import tomllib

import pytest

from support.commands import ROOT

from .compose import SECRETS, read_compose, services

# What a container runtime does before it starts a worker: leave root, and load the filter.
CONFINED = """
import ctypes, errno, json, os, sys
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
actions = {"SCMP_ACT_ALLOW": 0x7FFF0000, "SCMP_ACT_ERRNO": 0x00050000 | errno.EPERM}
profile = json.loads(sys.argv[1])
rules = ctypes.c_void_p(seccomp.seccomp_init(actions[profile["defaultAction"]]))
for rule in profile["syscalls"]:
    for name in rule["names"]:
        number = seccomp.seccomp_syscall_resolve_name(name.encode())
        assert number != -1 and seccomp.seccomp_rule_add(rules, actions[rule["action"]], number, 0) == 0, name
if os.getuid() == 0:
    os.setgroups([]), os.setgid(10001), os.setuid(10001)
assert seccomp.seccomp_load(rules) == 0
os.execv(sys.argv[2], sys.argv[2:])
"""


@pytest.fixture(scope="module")
def described(program):
    return services(program, OPENAI_API_KEY="key")


@pytest.mark.parametrize("name", SECRETS)
def test_there_is_no_default_secret(program, name):
    refused = read_compose(program, **SECRETS | {name: ""})

    assert (refused.returncode != 0, name in refused.stderr) == (True, True)


def test_no_service_has_root_a_capability_or_a_folder_of_the_host(described):
    image_user = re.findall(r"^USER (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[-1]

    assert set(described) == {"web", "worker", "sweeper", "postgres", "redis"}
    for service in described.values():
        assert (service.get("user") or ("build" in service and image_user)) in ("10001:10001", "postgres", "redis")
        assert (service["cap_drop"], service["read_only"]) == (["ALL"], True)
        assert "no-new-privileges:true" in service["security_opt"]
        assert not {"privileged", "cap_add", "devices", "pid", "network_mode"} & set(service)
        assert not re.search(r"'bind'|'/[^']*:/", str(service.get("volumes")))


def test_only_workers_are_loosened_and_only_they_get_model_keys(described):
    assert [name for name, each in described.items() if len(each["security_opt"]) > 1] == ["worker"]
    assert [name for name, each in described.items() if each.get("environment", {}).get("OPENAI_API_KEY")] == ["worker"]


def test_only_the_dashboard_is_published_and_only_on_loopback(described):
    published = {name: each["ports"] for name, each in described.items() if "ports" in each}

    assert (list(published), ["127.0.0.1" in str(port) for port in published["web"]]) == (["web"], [True])


@pytest.mark.parametrize(("also_refused", "works"), [([], True), (["mount"], False)])
def test_bubblewrap_makes_its_namespaces_under_the_workers_filter(described, program, also_refused, works):
    path = next(each for each in described["worker"]["security_opt"] if each.startswith("seccomp"))
    profile = json.loads((ROOT / re.split("[=:]", path)[1]).read_text())
    profile["syscalls"][0]["names"] += also_refused
    jail = [program("bwrap"), "--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "--proc", "/proc"]
    command = [sys.executable, "-c", CONFINED, json.dumps(profile), *jail, "cat", "/proc/self/status"]

    done = subprocess.run(command, cwd="/", capture_output=True, text=True)

    assert ("\nPid:\t2\n" in done.stdout, done.stderr.startswith("bwrap:")) == (works, not works), done.stderr


def test_the_image_is_given_all_that_the_wheel_is_built_from():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = [*wheel["packages"], *wheel["force-include"], project["project"]["readme"], "pyproject.toml", "LICENSE"]

    let_in = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)

    assert set(let_in) == {path.partition("/")[0] for path in needed} | {"constraints.txt"}
