PYTHON ?= python3
BIN := .venv/bin
BUILD := pyproject.toml setup.py $(wildcard nnkit_ext/*.pyx nnkit_ext/*.px[di] nnkit_ext/*.h)

CHECKS := wheel-check sanitize lowest fresh blas aarch64 windows

.PHONY: demo test lint bench fuzz $(CHECKS)

# Grids a synthetic station file into results/demo/results.
demo: .venv/core
	test -d results/demo || $(BIN)/nnkit init results/demo
	$(BIN)/nnkit run results/demo/grid.yaml

test: .venv/developer
	$(BIN)/pytest -q -n auto

lint: .venv/developer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# ROWS="knn" runs only the rows with those words.
bench: .venv/peers
	$(BIN)/python benchmarks/run.py $(ROWS)

# A minute on each parser. TARGET=csv runs only that one.
fuzz: .venv/fuzzer
	$(BIN)/python fuzz/run.py $(TARGET)

# Each works in an environment of its own, outside the checkout. TESTS="tests/numerics" narrows most.
$(CHECKS):
	PYTHON=$(PYTHON) bash .ci/$@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/developer: EXTRAS := [geo,grib,zarr,dask,sklearn,tables,test,lint]
.venv/peers: EXTRAS := [bench]
.venv/fuzzer: EXTRAS := [geo,fuzz]
.venv/core .venv/developer .venv/peers .venv/fuzzer: $(BUILD) | $(BIN)/pip
	$(BIN)/pip install -q -e ".$(EXTRAS)"
	touch $@ .venv/core
