PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable

.PHONY: demo test lint docs bench

demo: $(BIN)/bnet  ## Answer the cab scenario, and draw it
	$(BIN)/bnet run cab --exact
	$(BIN)/bnet draw cab -e Witness=blue:12,red:8 -o cab.png

test: .venv/has-test
	$(BIN)/pytest

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-test  ## Rewrite the output and pictures in the README and docs
	$(BIN)/python docs/refresh.py

bench: .venv/has-test .venv/has-bench  ## Time bnet and its peers, and rewrite docs/performance.md
	$(BIN)/python benchmarks/run.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIN)/bnet: pyproject.toml | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
