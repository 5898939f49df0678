# Every target sets up .venv by itself.
PYTHON ?= python3
BIN := .venv/bin
CORPORA = $(or $(SIGNATURE_CORPORA),$(error set SIGNATURE_CORPORA to the folder of corpora))
BUILD_INPUTS := pyproject.toml setup.py $(wildcard edge/native/*.[ch]) edge/native/build.py

.PHONY: install demo test test-arm check bench accuracy model

install: .venv/with-host

demo: .venv/with-host
	$(BIN)/edge-verify demo

test: .venv/with-dev
	$(BIN)/pytest -n auto --dist loadfile

test-arm: .venv/with-dev
	tests/arm/run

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

# These two need real signatures: see docs/accuracy.md.
accuracy: .venv/with-dev
	$(BIN)/python -m tests.benchmarks.accuracy "$(CORPORA)"

model: .venv/with-host
	$(BIN)/host-train train "$(CORPORA)/svc2004-task2.zip" --name svc2004 \
		--output edge/matcher/shipped_model.json \
		--limit "Fitted on SVC2004 (Yeung and others, ICBA 2004), which is research data with no known grant of commercial use. host-train train refits it on your own signatures." \
		--limit "Its channels and costs were chosen on the same 40 writers, with the SigComp sets and the SVC2004 sample as a check."

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/with-%: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@ .venv/with-host
