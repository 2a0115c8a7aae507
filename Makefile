PYTHON ?= python3
BIN := .venv/bin
CORE := .venv/core
INSTALLED := .venv/installed
RELATED := .venv/related
TOOLS := .venv/tools
CPU_INDEX := https://download.pytorch.org/whl/cpu

.PHONY: quick animation handout test test-oldest lint lab related docs pretrained benchmark figures report reproduce

# The default: show a shipped agent, then train the quick one on two cores, and score it.
# Four checkpoints in place of the preset's one give it a learning curve.
quick: animation $(CORE)
	$(BIN)/sgn train objects-quick --checkpoint-steps 162500 --overlap --evaluate

animation:
	@echo "While you wait, watch a trained agent: figures/agent.gif"
	@if [ -n "$$DISPLAY$$WAYLAND_DISPLAY" ] || [ "$$(uname)" = Darwin ]; then \
		$(PYTHON) -m webbrowser "file://$(CURDIR)/figures/agent.gif" >/dev/null 2>&1 & fi

# For a class. With REPOSITORY=https://github.com/NAME/COURSE, it adds "Open in Colab" badges.
handout: $(CORE)
	$(BIN)/python -m pip install -q hatchling nbconvert
	$(BIN)/python docs/handout.py --repository "$(REPOSITORY)"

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

# The library alone. With no NVIDIA driver, torch's far smaller CPU build is tried first, if
# its index answers. torchvision comes with it, since PyPI's does not load beside that build.
$(CORE): pyproject.toml | $(BIN)/python
	if ! command -v nvidia-smi >/dev/null && curl -fsm 5 -o /dev/null $(CPU_INDEX)/torch/; then \
		$(BIN)/python -m pip install --index-url $(CPU_INDEX) torch torchvision || true; fi
	$(BIN)/python -m pip install -e .
	touch $@

# What the notebooks use.
$(INSTALLED): $(CORE)
	$(BIN)/python -m pip install -e ".[lab,pretrained]"
	touch $@

$(RELATED): related/pyproject.toml $(INSTALLED)
	$(BIN)/python -m pip install -e "./related[doom]"
	touch $@

# And what the tests, the linters and the site need.
$(TOOLS): $(RELATED)
	$(BIN)/python -m pip install -e ".[dev,gpu]"
	touch $@
