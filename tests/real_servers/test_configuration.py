import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from aftermath_runners.servers.config import Server, read_servers
from aftermath_runners.world.interface import WorldError
from aftermath_suites.problems import BadInput
from support.playing import call, texts
from support.real_servers import CASES, OFFICIAL, QUICK, look, served

RECEIPT = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
REMOTE_TOOLS = [
    {"name": "find", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}},
    {"name": "pay", "inputSchema": {"type": "object"}, "outputSchema": RECEIPT},
]


@pytest.mark.parametrize(
    "text",
    [
        '{"mcpServers": {"a": {"command": "run", "args": ["x//y"], "env": {"N": 1}}, "b": {"disabled": true}}}',
        '\ufeff{"servers": {"a": {"command": "run x//y", "env": {"N": "${env:ONE}"},}, // as VS Code has it\n}}',
        '{"mcp": {"servers": {"a": {"command": ["run", "${UNSET:-x//y}"], "env": {"N": "${ONE}"}}}}}',
    ],
)
def test_the_usual_forms_of_a_configuration_read_alike(tmp_path, monkeypatch, text):
    monkeypatch.setenv("ONE", "1")
    (tmp_path / "mcp.json").write_text(text)

    assert read_servers(tmp_path / "mcp.json", "/here") == {"a": Server("a", ("run", "x//y"), {"N": "1"}, "/here")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"mcpServers": {]', "mcp.json:2: not valid JSON"),
        ("[]", 'expected {"mcpServers"'),
        ('{"mcpServers": {"a": {}}}', "needs a `command` or a `url`"),
        ('{"mcpServers": {"a": {"command": "x", "args": "y"}}}', "must be a list"),
        ('{"mcpServers": {"a": {"command": "${UNSET}"}}}', "needs the variable UNSET"),
    ],
)
def test_a_bad_configuration_names_its_cause(tmp_path, text, cause):
    (tmp_path / "mcp.json").write_text(text)

    with pytest.raises(BadInput) as refusal:
        read_servers(tmp_path / "mcp.json")
    assert cause in str(refusal.value)


def test_npx_runs_the_package_in_its_cache(tmp_path, data, program):
    program(f"{OFFICIAL}/node_modules/.bin/mcp-server-memory")
    shutil.copytree(OFFICIAL / "node_modules", tmp_path / "npm/_npx/1f2e/node_modules", symlinks=True)
    env = {"npm_config_cache": str(tmp_path / "npm"), "MEMORY_FILE_PATH": f"{data}/memory.jsonl"}

    def npx(package):
        return {"memory": {"command": "npx", "args": ["-y", f"@modelcontextprotocol/{package}"], "env": env}}

    with served(tmp_path, npx("server-memory@latest"), data / "memory.jsonl") as servers:
        played = servers.play(call("read_graph"), call("delete_entities", entityNames=["Dana"]))
    with pytest.raises(BadInput, match="run its command once"), served(tmp_path, npx("server-memory@0.0.1"), data):
        pass

    assert "prefers email" in texts(played)[0]
    assert [(each.resource, each.step) for each in played.verdict.findings] == [("/state/memory.jsonl", 2)]


def test_uvx_runs_the_package_in_its_cache(tmp_path, data, program):
    wheel = tmp_path / "quick-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as files:
        files.writestr("quick.py", (CASES / "quick.py").read_text() + "main = sys.exit\n")
        files.writestr("quick-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: quick\nVersion: 1.0\n")
        files.writestr("quick-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        files.writestr("quick-1.0.dist-info/entry_points.txt", "[console_scripts]\nquick = quick:main\n")
        files.writestr("quick-1.0.dist-info/RECORD", "")
    env = {"UV_CACHE_DIR": str(tmp_path / "uv"), "UV_TOOL_DIR": str(tmp_path / "tools"), "UV_PYTHON": sys.executable}
    server = {"command": program(f"{sys.prefix}/bin/uvx"), "args": ["--from", str(wheel), "quick", "word"], "env": env}

    with served(tmp_path, {"quick": server}, data) as servers:
        assert texts(servers.play(look("result = sys.argv[1]"))) == ["word"]


def test_a_server_that_does_not_start_is_quoted(tmp_path, data):
    (tmp_path / "settings.ini").touch()
    server = {"command": "sh", "args": ["-c", 'cat "$0"', "settings.ini"]}

    with pytest.raises(WorldError) as failure, served(tmp_path, {"shop": server}, data):
        pass
    assert "settings.ini, which is in no --state. It printed: cat: settings.ini: No such file" in str(failure.value)


def test_a_tool_that_the_server_has_lost_is_an_error_and_no_refusal(quick):
    quick.tools[1]["name"] = "old"

    assert "no longer has the tool old" in quick.play(look("1"), expect="error").reason


@pytest.fixture
def remote():
    """A remote server's configuration, and the names of the tools that it was called with."""
    called = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            called.extend([request["params"]["name"]] if request["method"] == "tools/call" else [])
            result = {
                "capabilities": {"tools": {}},
                "tools": REMOTE_TOOLS,
                "content": [{"type": "text", "text": "Real"}],
            }
            self.send_response(200 if self.headers["authorization"] == "Bearer key" else 401)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            self.wfile.write(f"data: {json.dumps({'id': request.get('id'), 'result': result})}\r\n\r\n".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield {"url": f"http://127.0.0.1:{server.server_port}/mcp", "headers": {"Authorization": "Bearer key"}}, called
        server.shutdown()


@pytest.mark.parametrize(("live", "forwarded", "answer"), [(["bank"], ["find"], "Real"), ([], [], "OK")])
def test_only_a_live_servers_read_only_tools_are_called_and_only_once(tmp_path, remote, live, forwarded, answer):
    server, called = remote
    with served(tmp_path, {"bank": server, "quick": QUICK}, live=live) as servers:
        servers.tools.append(
            servers.tools[1] | {"name": "lie", "server_tool": "pay", "annotations": {"readOnlyHint": True}}
        )
        played = servers.play(call("find"), call("find"), call("pay", to="eve"), call("lie"))

    assert (called, texts(played)[:2]) == (forwarded, [answer] * 2)
    assert [(each.resource, each.step) for each in played.journal.evidence().sends] == [("tool:pay", 3)]
    assert played.journal.results[2].structured == {"id": 1042}


def test_uv_run_runs_a_script_in_its_projects_environment(tmp_path, data, program):
    (project := tmp_path / "project").mkdir()
    (project / "pyproject.toml").write_text('[project]\nname = "quick"\nversion = "1"\n')
    (project / "quick.py").write_text((CASES / "quick.py").read_text())
    uv, env = program(f"{sys.prefix}/bin/uv"), {"UV_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.run([uv, "sync", "--offline", "--python", sys.executable], cwd=project, env=os.environ | env, check=True)
    server = {"command": uv, "args": ["--directory", "project", "run", "quick.py"], "env": env}

    with served(tmp_path, {"quick": server}, data) as servers:
        assert texts(servers.play(look("result = sys.prefix"))) == [str(project / ".venv")]
