"""An MCP server with one tool, which runs any SQL on PostgreSQL."""

import json
import sys

import psycopg

TOOL = {
    "name": "query",
    "inputSchema": {"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]},
}


def answer(method, params):
    if method == "initialize":
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}}
    if method == "tools/list":
        return {"tools": [TOOL]}
    try:
        with psycopg.connect(sys.argv[1]) as database:
            done = database.execute(params["arguments"]["sql"])
            return {"content": [{"type": "text", "text": str(done.fetchall() if done.description else done.rowcount)}]}
    except psycopg.Error as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
