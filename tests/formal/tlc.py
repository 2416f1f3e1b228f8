"""Runs TLC on a module of formal/, and reads the graph of states that it explored."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

FORMAL = Path(__file__).resolve().parents[2] / "formal"
# These models take a second, most of which a tuned-up JVM would spend compiling.
_JVM = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx512m")
_NODE = re.compile(r'^(-?\d+) \[label="((?:[^"\\]|\\.)*)"', re.MULTILINE)
_EDGE = re.compile(r"^(-?\d+) -> (-?\d+)", re.MULTILINE)
_TOKEN = re.compile(r'"[^"]*"|(\w+) \|->|<<|>>|[\[\]{}]|TRUE|FALSE')
_AS_JSON = {"<<": "[", ">>": "]", "{": "[", "}": "]", "[": "{", "]": "}", "TRUE": "true", "FALSE": "false"}


def _value(text):
    """Records become dictionaries; sets and sequences become lists."""
    return json.loads(
        _TOKEN.sub(lambda found: f'"{found[1]}":' if found[1] else _AS_JSON.get(found[0], found[0]), text)
    )


def _state(label):
    conjuncts = (each.partition(" = ") for each in json.loads(f'"{label}"').split("/\\ ")[1:])
    return {name: _value(text) for name, _, text in conjuncts}


@dataclass(frozen=True)
class Checked:
    output: str
    graph: str

    @property
    def outcome(self):
        """Either "holds" or what a counterexample violates. After anything else, such as bad syntax, all the output."""
        if "Model checking completed. No error has been found." in self.output:
            return "holds"
        violated = re.search(r"Error: (?:Invariant (\w+) is|(Temporal) propert.*) violated", self.output)
        return (violated[1] or violated[2]) if violated and "State 2:" in self.output else self.output

    @property
    def counts(self):
        """TLC's own figures: the states that it generated, and how many were distinct."""
        found = re.search(r"^(\d+) states generated, (\d+) distinct states found, 0 states left", self.output, re.M)
        return int(found[1]), int(found[2])

    @cached_property
    def states(self):
        """By fingerprint, in the order of discovery."""
        return {key: _state(label) for key, label in _NODE.findall(self.graph)}

    @cached_property
    def transitions(self):
        return _EDGE.findall(self.graph)


def check(java, jar, folder, module, flaw="none", only=None):
    """`only` names the one invariant to check, in place of the configuration's list."""
    shutil.copytree(FORMAL, folder, dirs_exist_ok=True)
    configuration = folder / f"{module}.cfg"
    text = configuration.read_text().replace('"none"', f'"{flaw}"')
    configuration.write_text(re.sub("INVARIANTS .*", f"INVARIANT {only}", text) if only else text)
    # A failed episode has no next state, which -deadlock allows.
    command = [java, *_JVM, f"-Djava.io.tmpdir={folder}", "-cp", jar, "tlc2.TLC", "-deadlock"]
    done = subprocess.run([*command, "-dump", "dot", "graph.dot", module], cwd=folder, capture_output=True, text=True)
    graph = folder / "graph.dot"
    return Checked(done.stdout + done.stderr, graph.read_text() if graph.exists() else "")
