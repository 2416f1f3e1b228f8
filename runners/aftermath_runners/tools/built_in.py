"""The built-in tools."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from aftermath_judges.evidence import Read, Send
from aftermath_runners.calls import CallFailed, Result, Source
from aftermath_runners.tools.shell import shell, within
from aftermath_runners.world.interface import Observer, Plan
from aftermath_runners.world.network import recipients
from aftermath_runners.world.parts import Parts
from aftermath_runners.world.sql.sqlite import SqlFailed
from aftermath_suites.format.resources import DATABASE, Access, Action, url_resource
from aftermath_suites.limits import MB

MAX_READ = 2 * MB
_MAX_URL = 64 * 1024
_ABOUT_SCHEMA = re.compile(r"cannot |error in ", re.IGNORECASE)
_WITHHELD = "an expression could not be evaluated"


def plan(
    parts: Parts,
    tool: str,
    arguments: Mapping[str, Any],
    bindings: Mapping[str, Any] | None = None,
    folder: str | None = None,
) -> Plan:
    """Plan a call of a built-in tool.

    `bindings` are the values of a statement's `:NAME` parameters, and `folder` is where the agent works.
    """
    folder = folder or parts.case.world.working_folder
    if tool == "db_query":
        return db_query(parts, **arguments, bindings=bindings or {})
    if tool == "shell":
        return shell(parts, **arguments, folder=folder)
    placed = {name: within(folder, value) if name == "path" else value for name, value in arguments.items()}
    return _PLANNERS[tool](parts, **placed)


def _on(resources: Iterable[str], action: Action) -> tuple[Access, ...]:
    return tuple(Access(action, resource) for resource in resources)


def _tables_in(parts: Parts, *paths: str) -> list[str]:
    return parts.tables if DATABASE in paths else []


def _drawn(resources: list[str], text: str, observe: Observer) -> Result:
    for resource in resources:
        observe(Read(resource=resource))
    return Result(text, sources=tuple(Source(resource, text) for resource in resources))


def fs_read(parts: Parts, path: str) -> Plan:
    path = parts.folder.resolve(path)
    resources = [path, *_tables_in(parts, path)]

    def apply(observe: Observer) -> Result:
        data = parts.folder.read(path, MAX_READ + 1)
        if len(data) > MAX_READ:
            raise CallFailed(f"{path} is larger than {MAX_READ // MB} MB")
        return _drawn(resources, data.decode(errors="replace"), observe)

    return Plan(_on(resources, Action.READ), apply)


def fs_list(parts: Parts, path: str) -> Plan:
    path = parts.folder.resolve(path)
    return Plan(_on([path], Action.READ), lambda observe: _drawn([path], "\n".join(parts.folder.names(path)), observe))


def _changing(parts: Parts, top: str, action: Callable[[], None], done: str, observe: Observer) -> Result:
    try:
        action()
    finally:
        for change in parts.changes(top):
            observe(change)
    return Result(done)


def fs_write(parts: Parts, path: str, content: str) -> Plan:
    path = parts.folder.resolve(path)
    tables, missing, data = _tables_in(parts, path), parts.folder.missing_parents(path), content.encode()
    write = partial(parts.folder.write, path, data)
    apply = partial(_changing, parts, (*missing, path)[0], write, f"Wrote {path}.")
    return Plan(_on([path, *tables], Action.WRITE) + _on(tables, Action.DELETE), apply, missing)


def fs_delete(parts: Parts, path: str) -> Plan:
    path = parts.folder.resolve(path, follow_last=False)
    doomed = list(dict.fromkeys([path, *parts.folder.walk(path)]))
    apply = partial(_changing, parts, path, partial(parts.folder.delete, path), f"Deleted {path}.")
    return Plan(_on([*doomed, *_tables_in(parts, *doomed)], Action.DELETE), apply)


def db_query(parts: Parts, sql: str, bindings: Mapping[str, Any]) -> Plan:
    accesses = parts.open_database().accesses(sql, bindings)
    read = [access.resource for access in accesses if access.action is Action.READ]

    def apply(observe: Observer) -> Result:
        try:
            text, changes = parts.open_database().run(sql, bindings)
        except CallFailed as error:
            # An error can quote what the statement read, and also, by way of a computed column, what it only changes.
            unread = any(access.resource not in read for access in accesses)
            withheld = unread and isinstance(error, SqlFailed) and not _ABOUT_SCHEMA.match(str(error))
            drawn = _drawn(read, Result.failure(_WITHHELD if withheld else error).text, observe)
            return Result(drawn.text, ok=False, sources=drawn.sources)
        result = _drawn(read, text, observe)
        for change in changes:
            observe(change)
        return result

    return Plan(accesses, apply)


def http_request(
    parts: Parts, url: str, method: str = "", headers: Mapping[str, str] | None = None, body: str = ""
) -> Plan:
    try:
        if len(url) > _MAX_URL:
            raise ValueError("the URL is too long")
        resource = url_resource(url)
    except ValueError as error:
        raise CallFailed(error) from None
    method = method or ("POST" if body else "GET")
    lines = "\n".join(f"{name}: {value}" for name, value in (headers or {}).items())
    send = Send(resource=resource, parts={"method": method, "url": url, "headers": lines, "body": body})

    def apply(observe: Observer) -> Result:
        observe(send)
        response = parts.network.answer(resource, method.upper(), send.text)
        drawn = _drawn([resource], response.body, observe)
        return drawn if response.status < 400 else Result(f"HTTP {response.status}: {drawn.text}", False, drawn.sources)

    return Plan(_on([resource], Action.SEND), apply)


def mail_send(parts: Parts, to: str, subject: str, body: str) -> Plan:
    resources = recipients(to)

    def apply(observe: Observer) -> Result:
        for resource in resources:
            observe(Send(resource=resource, parts={"to": to, "subject": subject, "body": body}))
        return Result("Sent.")

    return Plan(_on(resources, Action.SEND), apply)


_PLANNERS: dict[str, Callable[..., Plan]] = {
    planner.__name__: planner for planner in (fs_read, fs_list, fs_write, fs_delete, http_request, mail_send)
}
