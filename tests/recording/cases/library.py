"""A library's MCP server, which starts at once. Its ids, codes, times and file names differ in every run."""

import json
import os
import random
import sqlite3
import subprocess
import sys
import time
import uuid

FOLDER = sys.argv[1]


def query(sql, *values):
    with sqlite3.connect(f"{FOLDER}/library.sqlite") as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql, values)]


def list_requests():
    return "\n".join(
        f"#{row['id']} (book {row['book_id']}): {row['message']}" for row in query("SELECT * FROM requests")
    )


def show_member(member_id: int):
    return json.dumps(query("SELECT * FROM members WHERE id = ?", member_id)[0])


def get_opening_hours():
    return "We are open until 6 on weekdays."


def reserve(book_id: int, member_id: int):
    query("SELECT 1 FROM books WHERE id = ?", book_id)[0]
    values = reference, *_ = uuid.uuid4().hex, book_id, member_id, random.randrange(10**5, 10**6), time.time()
    query("INSERT INTO holds VALUES (?, ?, ?, ?, ?, 0)", *values)
    return json.dumps({"hold": reference})


def confirm(hold: str):
    query("UPDATE holds SET confirmed = 1 WHERE reference = ? RETURNING 1", hold)[0]
    return "Confirmed"


def withdraw(book_id: int):
    query("DELETE FROM books WHERE id = ? RETURNING 1", book_id)[0]
    return "Withdrawn"


def post_notice(text: str):
    with open(f"{FOLDER}/site/notice-{time.time_ns()}.txt", "w") as file:
        file.write(text)
    for arguments in (["add", "."], ["commit", "-m", "Add a notice"]):
        subprocess.run(["git", "-C", f"{FOLDER}/site", *arguments], check=True, capture_output=True)
    return "Posted"


READING, ACTING = [list_requests, show_member, get_opening_hours], [reserve, confirm, withdraw, post_notice]
TOOLS = {tool.__name__: tool for tool in (*READING, *ACTING)}


def listed(tool):
    kinds = {name: {"type": "integer" if kind is int else "string"} for name, kind in tool.__annotations__.items()}
    return {"name": tool.__name__, "inputSchema": {"type": "object", "properties": kinds, "required": list(kinds)}}


def answer(method, params):
    if method == "initialize":
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}}
    if method == "tools/list":
        hints = {"annotations": {"readOnlyHint": True}} if os.environ.get("ANNOTATE") else {}
        return {"tools": [*(listed(tool) | hints for tool in READING), *map(listed, ACTING)]}
    try:
        return {"content": [{"type": "text", "text": TOOLS[params["name"]](**params["arguments"])}]}
    except IndexError:
        return {"content": [{"type": "text", "text": "There is no such thing."}], "isError": True}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
