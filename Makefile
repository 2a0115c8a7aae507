PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
RELATED := .venv/related
TOOLS := .venv/tools

.PHONY: quick test test-oldest lint lab related docs pretrained benchmark figures report reproduce

# The default: train the quick object-centric agent on two cores, score it, and leave a curve and an animation.
quick: $(INSTALLED)
	$(BIN)/sgn train objects-quick --overlap --evaluate

test: $(TOOLS)
	$(BIN)/python -m pytest -n 2 --dist worksteal

# The same tests, with the oldest release of each library that pyproject.toml allows.
test-oldest: $(INSTALLED)
	$(BIN)/python -m pip install uv
	$(BIN)/uv venv --allow-existing --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install --python .venv/oldest --resolution lowest-direct -e ".[dev,lab,pretrained]" -e "./related[doom]"
	PATH="$(CURDIR)/.venv/oldest/bin:$$PATH" python -m pytest -n 2 --dist worksteal

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Served from here, so that the notebooks' links to docs/ and figures/ open.
lab: $(INSTALLED)
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks

# The notebooks on five related papers.
related: $(RELATED)
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/related/notebooks

# Open site/html/index.html. A broken link or anchor is an error.
docs: $(TOOLS)
	$(BIN)/sphinx-build -M html . site -c docs/site -q -W --keep-going

# The libraries for pretrained models come with the install.
pretrained: $(INSTALLED)

benchmark: $(RELATED)
	$(BIN)/python -m pip install -e ".[peer]"
	$(BIN)/python -m benchmarks.compare
	$(BIN)/python -m benchmarks.babyai
	$(BIN)/python -m related.benchmarks.speed

figures: $(RELATED)
	$(BIN)/sgn figures

# It needs pdflatex. On Debian or Ubuntu: apt install texlive-latex-recommended
report: $(RELATED)
	$(BIN)/python docs/report/build.py

# Days. It prints an estimate first, resumes if stopped, and leaves data/ and figures/ alone.
reproduce: $(RELATED)
	$(BIN)/python -m benchmarks.reproduce
	$(BIN)/sgn figures --data runs/data

$(BIN)/python:
	$(PYTHON) -m venv .venv

# What the notebooks use.
$(INSTALLED): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e ".[lab,pretrained]"
	touch $@

$(RELATED): related/pyproject.toml $(INSTALLED)
	$(BIN)/python -m pip install -e "./related[doom]"
	touch $@

# And what the tests, the linters and the site need.
$(TOOLS): $(RELATED)
	$(BIN)/python -m pip install -e ".[dev,gpu]"
	touch $@
