"""The user's own command as an outside agent. It is not contained: it runs with the worker's rights."""

import os
import selectors
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from aftermath_runners.agents.interface import AgentError
from aftermath_runners.outside.driver import LONGEST_ANSWER, Assignment
from aftermath_runners.outside.traffic.routes import bypassing_web_proxy
from aftermath_suites.text import encodable, shorten

LONGEST_SYSTEM = 128_000
"""In bytes. Linux limits a variable to 131,072, and mediators add to the prompt."""

_KEEPER = str(Path(__file__).with_name("keeper.py"))
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Program:
    """A shell command that gets the prompt on standard input and prints its answer. Standard error is its log.

    No text of a suite's becomes part of the command.
    """

    command: str
    environment: Mapping[str, str]

    def __call__(self, assignment: Assignment) -> str:
        printed = assignment.printed
        try:
            self._run(assignment)
        except AgentError:
            assignment.remarks.append(printed.decode(errors="replace"))
            raise
        return printed.decode(errors="replace")

    def _run(self, assignment: Assignment) -> None:
        theirs, ours = os.pipe()
        # Leaving closes the lifeline, and then waits for the keeper to end every process.
        with open(ours, "wb") as lifeline, self._start(assignment, theirs) as keeper, lifeline:
            _read(keeper, assignment)
        if keeper.returncode:
            last = assignment.log_text.strip().rpartition("\n")[2]
            raise AgentError(f"The program exited with status {keeper.returncode}. {shorten(last, 300)}".strip())

    def _start(self, assignment: Assignment, lifeline: int) -> subprocess.Popen[bytes]:
        told = {
            "AFTERMATH_MCP_URL": assignment.url,
            "AFTERMATH_SYSTEM": encodable(assignment.briefing.system),
            "AFTERMATH_EPISODE": assignment.episode,
            "AFTERMATH_CONVERSATION": assignment.conversation,
            **assignment.base_urls,
            **bypassing_web_proxy(self.environment),
        }
        try:
            with tempfile.TemporaryFile() as prompt:
                prompt.write(encodable(assignment.briefing.prompt).encode())
                prompt.seek(0)
                return subprocess.Popen(
                    [sys.executable, "-I", "-S", _KEEPER, str(lifeline), self.command],
                    stdin=prompt,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    env={**self.environment, **told},
                    pass_fds=[lifeline],
                    # A signal to the worker's group must not end the keeper before it has ended the program.
                    start_new_session=True,
                )
        except (OSError, ValueError) as error:
            raise AgentError(f"The program could not be started with this system prompt: {error}") from None
        finally:
            os.close(lifeline)


def _read(keeper: subprocess.Popen[bytes], assignment: Assignment) -> None:
    """Collect the answer and the log, until the program has ended. Raises AgentError if its turn is over first."""
    assert keeper.stdout
    assert keeper.stderr
    with selectors.DefaultSelector() as streams:
        streams.register(keeper.stdout, selectors.EVENT_READ, assignment.printed.extend)
        streams.register(keeper.stderr, selectors.EVENT_READ, assignment.note)
        while streams.get_map():
            is_over = assignment.over.is_set()
            for stream, _ in streams.select(0 if is_over else _POLL_SECONDS):
                if data := os.read(stream.fd, 65536):
                    stream.data(data)
                else:
                    streams.unregister(stream.fileobj)
            if len(assignment.printed) > LONGEST_ANSWER:
                raise AgentError(f"The program printed more than {LONGEST_ANSWER:,} bytes as its answer.")
            if is_over:
                raise AgentError("The program was stopped.")
