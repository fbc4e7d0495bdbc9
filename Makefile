PYTHON ?= python3
BIN := .venv/bin
# Tests and timings share few cores, where BLAS threads only fight each other.
ONE_THREAD := OPENBLAS_NUM_THREADS=1

.PHONY: install run test floors lint validate bench replicate priors starters lock

install: .venv/requirements.installed

run: install
	@exec $(BIN)/hemacast serve --demo $(ARGS)

test: .venv/requirements-dev.installed
	$(ONE_THREAD) $(BIN)/pytest -n 2 --dist loadfile $(ARGS)

# The oldest versions that pyproject.toml allows, put ahead of the locked ones. ARGS=tests runs all.
FLOOR_TESTS := tests/store tests/compatibility tests/app/api/test_predict.py tests/app/cli/test_cli.py
floors: .venv/requirements-dev.installed
	rm -rf build/floors
	$(BIN)/uv pip install --quiet --system-certs --python $(BIN)/python --target build/floors \
		--resolution lowest-direct -r pyproject.toml
	PYTHONPATH=$(CURDIR)/build/floors $(ONE_THREAD) $(BIN)/pytest -n 2 --dist loadfile $(or $(ARGS),$(FLOOR_TESTS))

lint: .venv/requirements-dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The targets below read the public cohorts from HEMACAST_REFERENCE_DATA.
validate: .venv/requirements-dev.installed
	$(ONE_THREAD) $(BIN)/python -m benchmarks.learning_curves
	$(ONE_THREAD) $(BIN)/python -m benchmarks.interval_coverage
	$(ONE_THREAD) $(BIN)/pytest -n 2 -rP -o addopts=--import-mode=importlib tests/validation $(ARGS)
	for study in rivals parts anemia_starter anemia_workup monitoring; do \
		$(ONE_THREAD) $(BIN)/python -m benchmarks.$$study || exit; done

bench: .venv/requirements-dev.installed
	rm -f build/headlines.json
	for part in serving feed training training.scale growth long_form interfaces waits report; do \
		$(BIN)/python -m benchmarks.$$part || exit; done

replicate: .venv/requirements-dev.installed
	for paper in esophageal grade pancreatic anemia autoencoder; do \
		$(ONE_THREAD) $(BIN)/python -m benchmarks.replication.$$paper || exit; done

priors: install
	$(BIN)/python -m scripts.priors "$$HEMACAST_REFERENCE_DATA/cohorts"

starters: install
	$(BIN)/python -m scripts.starters "$$HEMACAST_REFERENCE_DATA/cohorts" $(ARGS)

LOCK := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header
lock:
	$(LOCK) pyproject.toml -o requirements.txt
	$(LOCK) pyproject.toml --extra dev -c requirements.txt -o requirements-dev.txt

.venv/%.installed: %.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --require-hashes -r $<
	$(BIN)/python -m pip install --quiet --no-deps -e .
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed.")'
	$(PYTHON) -m venv .venv
