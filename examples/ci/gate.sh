#!/bin/sh
# Gate a model against baseline.json, and leave result.json, junit.xml and report.html for the CI server to keep.
# Usage: gate.sh SUITE MODEL [OPTION...]. It exits as `aftermath run` does: only 0 is a pass.
# A model's replies vary, so make the baseline with --repeats 20 too. Status 3 says how many would settle it.
suite=$1 model=$2
shift 2
AFTERMATH_HOME=$(mktemp -d)
export AFTERMATH_HOME
trap 'rm -rf "$AFTERMATH_HOME"' EXIT

aftermath run "$suite" --model "$model" --baseline baseline.json --repeats 20 --stop-early --json "$@" > result.json
status=$?
# The home is new, so the run is number 1. Bad input starts no run.
if [ "$status" -ne 2 ]; then
    aftermath export 1 --output junit.xml
    aftermath export 1 --output report.html
fi
exit "$status"
