PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

CORE := $(wildcard $(addprefix bnet/core/,*.cpp *.h */*.cpp */*.h))

# Only the linters of the explorer's page need Node.
WEB := tools/web
NODE_BIN := $(WEB)/node_modules/.bin

.PHONY: demo setup test test-slow lint-python lint sanitize docs site bench wheels

demo: $(BIN)/bnet  ## Answer the cab scenario, draw it, and write its page
	$(BIN)/bnet run cab --exact
	$(BIN)/bnet draw cab -e Witness=blue:12,red:8 -o cab.png
	$(BIN)/bnet explore cab -e Witness=blue:12,red:8 -o cab.html

setup: .venv/has-test .venv/has-lint  ## Install the tools for testing and linting

test: .venv/has-test
	$(PYTEST) -m "not slow"

test-slow: .venv/has-test  ## Run the long checks that `make test` leaves out
	$(PYTEST) -m slow

lint-python: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint: lint-python $(WEB)/node_modules
	$(BIN)/clang-format --dry-run --Werror $(CORE)
	$(BIN)/python tools/check_core.py lint
	$(NODE_BIN)/eslint --config $(WEB)/eslint.config.js bnet/explorer/web
	$(NODE_BIN)/prettier --config $(WEB)/package.json --check bnet/explorer/web
	$(NODE_BIN)/tsc --project $(WEB)

sanitize: .venv/has-test  ## Run the engine's tests on a core that checks its memory and arithmetic
	$(BIN)/python tools/check_core.py sanitize

docs: .venv/has-test  ## Rewrite the output and pictures in the README and docs
	$(BIN)/python docs/refresh.py

site: .venv/has-site  ## Build the manual as a site in build/site. Any warning is an error.
	$(BIN)/sphinx-build --fail-on-warning --nitpicky --fresh-env --quiet docs build/site

bench: .venv/has-test .venv/has-bench  ## Time bnet and its peers, and rewrite docs/performance.md
	$(BIN)/python benchmarks/run.py

wheels: | $(BIN)/python  ## Build wheels for Linux, macOS and Windows into dist/
	$(BIN)/python tools/wheels.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(WEB)/node_modules: $(WEB)/package.json
	cd $(WEB) && npm install --no-package-lock --no-audit --no-fund --ignore-scripts
	touch $@

# Installing compiles the core, if it has changed.
$(BIN)/bnet: pyproject.toml $(CORE) | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/has-%: pyproject.toml $(CORE) | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
