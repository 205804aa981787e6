PYTHON ?= python3
# Four even on two cores, since many tests wait for a server or a timeout.
TEST_PROCESSES ?= 4
BIN := .venv/bin
# Or else each test process would compile all the tests again, in every run.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo test lint generated test-install tools peers

setup: .venv/installed
	@$(BIN)/python -m compileall -q nightdesk lenses drain brief gate fleet

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/nightdesk demo

test: setup
	$(BIN)/pytest -n $(TEST_PROCESSES) --dist loadgroup

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

tools:
	PYTHON=$(PYTHON) scripts/install-tools

peers: setup tools
	scripts/install-peers

generated: setup
	$(BIN)/python -m scripts.generate

test-install: setup
	PYTHON=$(PYTHON) scripts/test-install
