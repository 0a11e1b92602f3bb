PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(wildcard nnkit_ext/*.pyx nnkit_ext/*.pxd nnkit_ext/*.h)

.PHONY: test lint

test: .venv/developer
	$(BIN)/pytest -q -n auto

lint: .venv/developer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/developer: pyproject.toml setup.py $(NATIVE) | $(BIN)/pip
	$(BIN)/pip install -q -e ".[geo,dask,sklearn,tables,test,lint]"
	touch $@
