PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: run install test benchmark

run: install
	@$(BIN)/pinnsweep run --cores $(CORES)

install: .venv/installed

.venv/installed: pyproject.toml envs/requirements.txt envs/test-requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r envs/requirements.txt -r envs/test-requirements.txt --editable '.[test]'
	touch $@

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 3 --maxschedchunk 1

benchmark: install
	$(BIN)/pip install --quiet --editable '.[benchmark]'
	$(BIN)/python -m benchmarks $(PARTS)
