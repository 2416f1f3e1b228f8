"""Read 10,000 OpenTelemetry traces from one collector's file, in linear time and under 500 MB.

Each trace has a prompt, four calls and an answer. Its spans are spread over the whole file, so none is joined early.
"""

import argparse
import json
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aftermath_suites.traces.conversation import Conversation
from aftermath_suites.traces.reading import read_conversations

CALLS = 4
MOST_MEGABYTES = 500
MOST_SLOWING = 1.5
"""How much longer one trace may take among all of them than among a tenth."""


def attributes(trace: int, step: int) -> dict[str, Any]:
    """Describe a trace's request to the model after `step` calls, which repeats the history so far."""
    messages: list[dict[str, Any]] = [{"role": "user", "parts": [{"type": "text", "content": f"Check order {trace}."}]}]
    for number in range(step + 1):
        call = {"type": "tool_call", "id": f"c{number}", "name": "get_page", "arguments": {"page": number}}
        result = {"type": "tool_call_response", "id": f"c{number}", "response": f"Order {trace} is on its way. " * 20}
        messages += {"role": "assistant", "parts": [call]}, {"role": "tool", "parts": [result]}
    answer = {"role": "assistant", "parts": [{"type": "text", "content": "It is on its way."}]}
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps(messages[:-2]),
        "gen_ai.output.messages": json.dumps([messages[-2] if step < CALLS else answer]),
    }


def lines(traces: int) -> Iterator[str]:
    for step in reversed(range(CALLS + 1)):
        for trace in range(traces):
            typed = [{"key": key, "value": {"stringValue": text}} for key, text in attributes(trace, step).items()]
            span = {"traceId": f"{trace:032x}", "spanId": str(step), "startTimeUnixNano": step, "attributes": typed}
            yield json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}) + "\n"


def seconds_each(traces: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "traces.jsonl")
        with path.open("w") as file:
            file.writelines(lines(traces))
        began = time.process_time()
        found = read_conversations([path])
        whole = sum(isinstance(each, Conversation) and len(each.calls) == CALLS and bool(each.answer) for each in found)
        seconds = time.process_time() - began
        print(f"{traces:>6,} traces, {path.stat().st_size / 2**20:4.0f} MB: {seconds:5.1f} CPU seconds")
    if whole != traces:
        sys.exit(f"Only {whole:,} of {traces:,} traces were read whole.")
    return seconds / traces


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="read 100 traces, and ignore the targets")
    tiny = parser.parse_args().tiny
    traces = 100 if tiny else 10_000
    few = seconds_each(traces // 10)
    slowing = seconds_each(traces) / few
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{slowing:.2f} times as long for each (at most {MOST_SLOWING}); {megabytes:.0f} MB (under {MOST_MEGABYTES})")
    if not tiny and (slowing > MOST_SLOWING or megabytes >= MOST_MEGABYTES):
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
