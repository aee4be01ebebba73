PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo serve test lint servers up down bench

demo: .venv/base
	$(BIN)/earlyrisk demo
	@echo "To see what reviewers see, run: make serve"

serve: .venv/base
	$(BIN)/earlyrisk serve --demo

test: .venv/full lint
	$(BIN)/pytest

lint: .venv/full
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

servers up down: .venv/base
	$(BIN)/python -m scripts.local $@

bench: .venv/full
	$(PIP) --editable '.[bench]'
	$(BIN)/python -m bench.speed.throughput
	$(BIN)/python -m bench.speed.limits
	$(BIN)/python -m bench.speed.commands
	$(BIN)/python -m bench.speed.serve

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable . psutil
	touch $@

.venv/full: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[distil,dev]'
	touch $@ .venv/base
