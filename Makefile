PYTHON ?= python3
VENV ?= .venv
CODING ?= codex claude-code
PORT ?= 8000
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses 3 --dist loadfile

.PHONY: run test test-postgresql benchmarks-tiny lint docs pins programs example-agents example-servers coding-agents guest

run: $(VENV)/.run
	@scripts/need bubblewrap=bwrap
	@exec $(BIN)/aftermath serve --port $(PORT)

test: $(VENV)/.dev programs example-agents example-servers coding-agents guest
	$(PYTEST) $(ARGS)

programs: | $(BIN)/pip
	@scripts/need bubblewrap=bwrap qemu-system-x86=qemu-system-x86_64 default-jre-headless=java git=git curl=curl bc=bc jq=jq redis-server=redis-server chromium-headless-shell=chromium-headless-shell 'postgresql=/usr/lib/postgresql/*/bin/initdb'
	@scripts/need-compose $(VENV)

# The tests of a coding agent that is missing are skipped, and in CI those of Codex and Claude Code fail.
coding-agents: $(VENV)/.dev | programs
	@scripts/need npm=npm
	-for name in $(CODING); do AFTERMATH_PROGRAMS=$(VENV)/home/programs AFTERMATH_HOME=$(VENV)/home $(BIN)/aftermath install $$name --no-check; done

# Without a guest its tests are skipped, and in CI they fail. The kernel is unpacked into the folder, not installed.
# It is tried again after `apt-get update`, since apt's lists may be missing or name a kernel that is gone.
PREPARE_GUEST := AFTERMATH_GUEST=$(VENV)/guest AFTERMATH_HOME=$(VENV)/home $(BIN)/aftermath install guest --no-check
guest: $(VENV)/guest/state
$(VENV)/guest/state: $(addprefix runners/aftermath_runners/jail/guest/,image.py init.sh qemu.py) | $(VENV)/.dev programs
	-$(PREPARE_GUEST) || { [ "$$(id -u)" = 0 ] && apt-get update -qq && $(PREPARE_GUEST); }
benchmarks/guest.py.tiny: guest

# The example agents' frameworks need an older MCP SDK than ours, so they have an environment of their own.
example-agents: .venv-agents/.made

.venv-agents/.made: examples/agents/requirements.txt | $(VENV)/.dev
	$(PYTHON) -m venv .venv-agents
	$(BIN)/uv pip install --quiet --python .venv-agents/bin/python --requirement $< \
		|| .venv-agents/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

# The official MCP servers that the tests of real servers run.
SERVERS := .venv-agents/servers
example-servers: $(SERVERS)/.made

$(SERVERS)/.made: | .venv-agents/.made programs
	@scripts/need npm=npm sqlite3=sqlite3
	npm install --silent --no-package-lock --no-save --ignore-scripts --prefix $(SERVERS) \
		@modelcontextprotocol/server-filesystem@2026.8.31 @modelcontextprotocol/server-memory@2026.8.31
	$(PYTHON) -m venv $(SERVERS)/git
	$(SERVERS)/git/bin/pip install --quiet --disable-pip-version-check --constraint constraints.txt \
		mcp-server-git==2026.10.19 gitpython==3.2.1
	@touch $@

# The tests that use the database, again on PostgreSQL.
test-postgresql: $(VENV)/.dev
	@scripts/need 'postgresql=/usr/lib/postgresql/*/bin/initdb'
	TEST_DATABASE=postgresql $(PYTEST) $(ARGS)

# Every benchmark once, with no targets. Those in benchmarks/peers need tools that are not dependencies.
BENCHMARKS := $(wildcard benchmarks/*.py)
.PHONY: $(BENCHMARKS:=.tiny)
benchmarks-tiny: $(BENCHMARKS:=.tiny)
$(BENCHMARKS:=.tiny): %.tiny: $(VENV)/.dev programs
	timeout 600 $(BIN)/python $* --tiny

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	AFTERMATH_HOME=$(VENV)/home $(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.dev
	$(BIN)/python scripts/reference.py

# Needs uv. The versions already in the file are kept where they still fit.
pins:
	uv pip compile --quiet --universal --all-extras --python-version 3.11 --no-header --no-annotate pyproject.toml -o constraints.txt
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate examples/agents/requirements.in -o examples/agents/requirements.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Aftermath needs Python 3.11 or later: try make PYTHON=python3.12")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/need python3-venv=ensurepip
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt formal/requirements.txt | $(BIN)/pip
	$(INSTALL) uv
	@# uv takes a tenth of the time, but does not read pip's configuration, which may name a mirror.
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable '.[dev,agentdojo]' \
		|| $(INSTALL) --editable '.[dev,agentdojo]'
	$(BIN)/pip install --quiet --disable-pip-version-check --require-hashes --no-deps --requirement formal/requirements.txt
	@touch $@ $(VENV)/.run
