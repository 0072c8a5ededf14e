PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
INSTALL := $(BIN)/pip install --constraint envs/requirements.txt --constraint envs/test-requirements.txt --editable

.PHONY: run install torch test benchmark

run: install
	@$(BIN)/pinnsweep run --cores $(CORES)

install: .venv/installed

torch: .venv/with-torch

.venv/installed: pyproject.toml envs/requirements.txt envs/test-requirements.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

# An extra of pyproject.toml.
.venv/with-%: .venv/installed
	$(INSTALL) '.[$*]'
	touch $@

test: .venv/with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 3 --maxschedchunk 1

benchmark: .venv/with-benchmark
	$(BIN)/python -m benchmarks $(PARTS)
