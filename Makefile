PYTHON ?= python3
# uv is used if it is on the PATH, and is otherwise installed into .uv with pip.
UV ?= $(or $(shell command -v uv 2>/dev/null),.uv/bin/uv)
BIN := .venv/bin
# Dagster's database waits for the disk at every event, so tests keep their files in memory where 2 GB are free.
IN_MEMORY := $(shell df -Pk /dev/shm 2>/dev/null | awk 'NR == 2 && $$4 > 2000000 { print "PYTEST_DEBUG_TEMPROOT=/dev/shm" }')
PYTEST := $(IN_MEMORY) $(BIN)/pytest -n 2 --dist worksteal

.PHONY: demo test test-slow test-ci lint lint-extension wheels test-install test-browser test-ui test-faults test-faults-quick test-kills test-cluster test-llm test-rerank test-nli setup setup-cluster

demo: setup ## Score two invented apps and publish their report
	$(BIN)/hindcast run --sample

test: setup ## Run the tests
	$(PYTEST) -m "not (slow or install or browser or ui or faults or cluster or llm or rerank or nli)"

test-slow: setup ## The tests that take the command through several whole runs
	$(PYTEST) -m slow

test-ci: setup-cluster ## The slow, browser, UI, cluster and quick fault tests together, since much of their time is waiting
	$(PYTEST) -n 3 --dist loadgroup -m "(slow or browser or ui or cluster or faults) and not thorough"

lint: setup ## Check style, types, import rules and the lock file
	$(UV) lock --check --offline
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-extension: ## Check the browser extension's types and style; needs Node
	cd extension && npm ci --no-audit --no-fund && npm run check

wheels: setup ## Check that each promised platform and Python gets its dependencies as wheels, locked and afresh
	UV=$(abspath $(UV)) $(BIN)/python .ci/wheels.py

test-install: setup ## Install from a wheel and from a git URL outside the checkout, and run the sample
	UV=$(abspath $(UV)) $(BIN)/pytest -n 2 -m install

test-browser: setup ## Use the site and the extension in Chromium, which must be on the PATH, and check them with axe
	$(PYTEST) -m browser

test-ui: setup ## Drive the real web server and daemon, from the inbox to a published backfill
	$(BIN)/pytest -m ui

test-faults: setup ## Kill runs at twenty moments, fill the disk at twelve, and race runs against a reader
	$(BIN)/pytest -n 2 -m "faults and not kills"

test-kills: setup ## Kill ingest, undo, erase, trials, migration and publishing at 200 seeded moments
	$(PYTEST) --dist loadgroup -m kills

test-faults-quick: setup ## The race, and a few of those moments
	$(BIN)/pytest -n 2 -m "faults and not thorough"

test-cluster: setup-cluster ## Score on two Celery workers; needs the programs redis-server and postgres
	$(IN_MEMORY) $(BIN)/pytest -m cluster

test-llm: $(UV) ## Score SmolLM2 in all three modes; needs the program llama-server, and downloads the model once
	$(UV) sync --frozen --python $(PYTHON) --group llm
	$(BIN)/pytest -m llm -s

test-rerank: $(UV) ## Rerank with a real cross-encoder; installs PyTorch, and downloads the model once
	$(UV) sync --frozen --python $(PYTHON) --extra rerank
	$(BIN)/pytest -m rerank

test-nli: $(UV) ## Judge a planted story and label reviews with real inference models; installs PyTorch, and downloads each model once
	$(UV) sync --frozen --python $(PYTHON) --extra nli
	$(BIN)/pytest -m nli

setup: $(UV) ## Install the locked dependencies into .venv
	$(UV) sync --frozen --python $(PYTHON)
	$(BIN)/python -m compileall -q pipelines hindcast

setup-cluster: $(UV) ## The same with the extra cluster, which a later setup removes
	$(UV) sync --frozen --python $(PYTHON) --extra cluster

.uv/bin/uv:
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv
