PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: quick test lint lab benchmark agents

# The default: train the quick agent, score it, and leave a curve and an animation in runs/quick.
quick: $(INSTALLED)
	$(BIN)/sgn train quick --out runs/quick
	$(BIN)/sgn evaluate runs/quick

test: $(INSTALLED)
	$(BIN)/python -m pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: $(INSTALLED)
	$(BIN)/jupyter lab notebooks

benchmark: $(INSTALLED)
	$(BIN)/python -m pip install -e ".[peer]"
	$(BIN)/python -m benchmarks.compare

agents: $(INSTALLED)
	$(BIN)/python -m benchmarks.learning easy-dense hard-dense paper-easy-dense

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e ".[dev]"
	touch $@
