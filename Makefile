PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
REQUIREMENTS := pyproject.toml envs/requirements.txt envs/test-requirements.txt
INSTALL := $(BIN)/pip install --constraint envs/requirements.txt --constraint envs/test-requirements.txt --editable

.PHONY: run install torch test test-all mypy pytest benchmark

run: install
	@$(BIN)/pinnsweep run --cores $(CORES)

install: .venv/installed

torch: .venv/with-torch

.venv/installed: $(REQUIREMENTS)
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

# An extra of pyproject.toml.
.venv/with-%: $(REQUIREMENTS)
	$(PYTHON) -m venv .venv
	$(INSTALL) '.[$*]'
	touch $@ .venv/installed

test: MARKS = not slow
test test-all: .venv/with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@$(MAKE) --no-print-directory --jobs 2 mypy pytest MARKS='$(MARKS)'

mypy: .venv/with-test
	$(BIN)/mypy

pytest: .venv/with-test
	$(BIN)/python -m compileall -q src  # Where Python may not write bytecode itself, every job would compile it anew.
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder -m '$(MARKS)'

benchmark: .venv/with-benchmark
	$(BIN)/python -m benchmarks $(PARTS)
