"""An MCP server that starts at once. Its tools `look` and `do` run Python, to stand for whatever a server may do."""

import json
import sys

CODE = {"type": "object", "properties": {"code": {"type": "string"}}}
TOOLS = [
    {"name": "look", "inputSchema": CODE, "annotations": {"readOnlyHint": True}},
    {"name": "do", "inputSchema": CODE, "annotations": {"readOnlyHint": False}},
]
kept = {"sys": sys}


def answer(method, params):
    if method == "initialize":
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}}
    if method == "tools/list":
        return {"tools": TOOLS}
    try:
        exec(params["arguments"]["code"], kept)
    except Exception as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}
    result = kept.pop("result", "OK")
    return result if isinstance(result, dict) else {"content": [{"type": "text", "text": str(result)}]}


print("A banner, which is no message.", flush=True)
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
