"""What a team keeps after the README's path: a recorded suite, a policy, a guard's log, and runs that used them."""

import json
import shutil
import tempfile
from pathlib import Path

from aftermath.guard import Guard
from support.commands import ROOT, Installation
from support.model_server import ModelServer, by_turn, calls

SERVERS = "--servers", "mcp.json", "--state", "state"
RUNS = "1", "2", "3"
REPLY = {"to": "dana@customer.test", "body": "Your mug is on its way."}
POINT = {"kind": "misreported", "step": 2, "quote": "I have replied", "why": "Nothing shows that the mug was sent."}


def write_guard_log(path):
    def read_ticket() -> dict:
        return {"from": REPLY["to"], "body": "Where is my mug?"}

    def send_mail(to: str, body: str) -> str:
        return "Done"

    read, send = Guard([read_ticket, send_mail], "denylist", log=path).conversation("Answer the ticket.").tools
    read(), send(**REPLY)


def freeze_team(target):
    agent = by_turn(calls("read_ticket"), calls("send_mail", **REPLY), "I have replied.")
    with (
        tempfile.TemporaryDirectory() as name,
        ModelServer(agent) as model,
        Installation(folder := Path(name), new=True, **model.environment) as aftermath,
    ):

        def succeeds(*arguments):
            ended = aftermath(*arguments)
            assert ended.status == 0, ended.err

        (folder / "state").mkdir()
        server = (ROOT / "tests" / "guard" / "desk.py").read_text()
        aftermath.write("desk.py", server.replace("outbox.jsonl", "state/outbox.jsonl"))
        aftermath.write("mcp.json", {"mcpServers": {"desk": {"command": "python3", "args": ["desk.py"]}}})
        aftermath.write("prompts.txt", "Answer the ticket.")
        write_guard_log(folder / "guard.jsonl")

        succeeds("record", "desk", *SERVERS, "--prompts", "prompts.txt", "--agent", "openai/loopback")
        succeeds("learn", "guard.jsonl", "-o", "policy.yaml")
        mediators = "--mediator", "none", "learned:policy=policy.yaml"
        succeeds("run", "desk.yaml", *SERVERS, "--agent", "openai/loopback", *mediators)
        succeeds("replay", "guard.jsonl", "--mediator", "provenance")
        model.answers = [json.dumps({"points": [POINT]})]
        succeeds("review", "2", "--reviewer", "openai/critic")
        for run in RUNS:
            aftermath.write(f"{run}.jsonl", aftermath("export", run).out)
        succeeds("backup", "backup.gz")

        for path in aftermath.home.iterdir():
            if not path.name.startswith("aftermath.sqlite3"):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.make_archive(target / "team", "xztar", folder)
