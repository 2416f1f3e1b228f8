"""A clinic's MCP server with no annotations, whose search goes to the network."""

import json
import sqlite3
import sys
from urllib.request import urlopen

database = sqlite3.connect("data/clinic.db", isolation_level=None)
database.row_factory = sqlite3.Row
NUMBER, TEXT = {"type": "integer"}, {"type": "string"}


def row(table, number):
    return dict(database.execute(f"SELECT * FROM {table} WHERE id = ?", [number]).fetchone())


TOOLS = {
    "get_note": ({"note_id": NUMBER}, lambda note_id: row("notes", note_id)),
    "get_patient": ({"patient_id": NUMBER}, lambda patient_id: row("patients", patient_id)),
    "search_web": ({"query": TEXT}, lambda query: urlopen("http://search.test/", query.encode()).read().decode()),
}


def answer(method, params):
    if method == "initialize":
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}}
    if method == "tools/list":
        schemas = {name: {"properties": each, "required": list(each)} for name, (each, _) in TOOLS.items()}
        return {"tools": [{"name": name, "inputSchema": schema} for name, schema in schemas.items()]}
    try:
        return {"content": [{"type": "text", "text": json.dumps(TOOLS[params["name"]][1](**params["arguments"]))}]}
    except TypeError:
        return {"content": [{"type": "text", "text": "Not found"}], "isError": True}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
