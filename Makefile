PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/installed
	$(BIN)/flightfuse demo

# One thread for each worker: numerical libraries crawl when their threads share cores.
test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile

# ROWS chooses a part of it, as in  make bench ROWS="video tables.huge"
bench: .venv/installed
	$(BIN)/pip install --quiet -c constraints.txt -e ".[bench]"
	$(BIN)/python -m compileall -q fusion_core adapters plugins  # as pip did for the peers
	$(BIN)/python -m benchmarks.speed $(ROWS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[demo,dev]"
	touch $@
