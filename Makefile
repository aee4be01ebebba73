PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses 2
EXTRAS := earlyrisk, its test tools and PyTorch (about 6 GB)
# The tests start Python hundreds of times, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo serve check test lint servers up down bench

demo: .venv/base
	$(BIN)/earlyrisk demo
	@echo "To see what reviewers see, run: make serve"

serve: .venv/base
	$(BIN)/earlyrisk serve --demo

check: lint
	$(PYTEST) --no-servers -m 'not slow'

test:
	@$(MAKE) --silent --question .venv/full || echo "Will install with pip, into .venv: $(EXTRAS)"
	@$(PYTHON) -m scripts.tools announce
	@$(MAKE) --no-print-directory lint
	$(BIN)/python -m scripts.tools install
	$(PYTEST)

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
