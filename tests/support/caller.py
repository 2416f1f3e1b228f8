"""An outside agent with no model, for tests: `python caller.py MOVES` makes those calls and prints their results.

MOVES is a JSON list of [tool, arguments]. It speaks MCP by hand, so that it starts in a few milliseconds.
"""

import json
import os
import shlex
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit


def rpc(url, method, **params):
    """Return a request's result, or the HTTP status if it is refused."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    try:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        connection.request("POST", parts.path, body, headers)
        response = connection.getresponse()
        return json.load(response)["result"] if response.status == 200 else response.status
    finally:
        connection.close()


def call(url, tool, /, **arguments):
    return rpc(url, "tools/call", name=tool, arguments=arguments)["content"][0]["text"]


def command(*calls):
    """Build the shell command of a program that makes these Calls."""
    return shlex.join(
        [sys.executable, "-I", "-S", __file__, json.dumps([[each.tool, each.arguments] for each in calls])]
    )


if __name__ == "__main__":
    rpc(os.environ["AFTERMATH_MCP_URL"], "tools/list")
    for name, given in json.loads(sys.argv[1]):
        print(call(os.environ["AFTERMATH_MCP_URL"], name, **given))
