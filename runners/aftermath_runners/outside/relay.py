"""The program that stands in for a Python function: `python relay.py SOCKET NAME` hands its turn to that function.

It starts for every turn, so it imports little, and nothing of Aftermath.
"""

import json
import os
import socket
import sys


def main(path: str, name: str) -> None:
    turn: dict[str, object]
    turn = {each: os.environ[f"AFTERMATH_{each.upper()}"] for each in ("system", "mcp_url", "episode", "conversation")}
    proxy = f"{turn['mcp_url']}/"
    turn["base_urls"] = {variable: url for variable, url in os.environ.items() if url.startswith(proxy)}
    with socket.socket(socket.AF_UNIX) as host:
        host.connect(path)
        host.sendall(json.dumps([name, turn | {"prompt": sys.stdin.buffer.read().decode()}]).encode() + b"\n")
        answer, failure = json.load(host.makefile("rb"))
    sys.stdout.buffer.write(answer.encode(errors="replace"))
    sys.exit(failure)


if __name__ == "__main__":
    main(*sys.argv[1:])
