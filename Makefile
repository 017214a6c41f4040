PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint benchmark calibration pin

install: .venv/installed

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q workflow
	touch $@

demo: install
	$(BIN)/python scripts/demo.py demo

test: install
	$(BIN)/python -m pytest --numprocesses auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: install
	$(BIN)/python benchmarks/run.py

calibration: install
	cd benchmarks && ../$(BIN)/python -m calibration

# Needs uv.
pin:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-header --no-annotate --upgrade -o requirements.txt
