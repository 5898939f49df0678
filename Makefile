# Every target sets up .venv by itself.
PYTHON ?= python3
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml setup.py $(wildcard edge/native/*.[ch]) edge/native/build.py

.PHONY: install demo test check bench accuracy model

install: .venv/with-host

demo: .venv/with-host
	$(BIN)/edge-verify demo

test: .venv/with-dev
	$(BIN)/pytest -n auto --dist loadfile

check: .venv/with-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/with-dev
	@for bench in tests/benchmarks/bench_*.py; do \
		printf '\n== %s\n' $$bench; \
		$(BIN)/python -m tests.benchmarks.$$(basename $$bench .py) || exit 1; \
	done

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/with-%: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@ .venv/with-host
