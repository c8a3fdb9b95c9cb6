PYTHON ?= python3
DEVICE ?= cpu
FAULTS ?= 100
PIP ?= python -m pip
BIN := .venv/bin
# Installs into the environment that holds the rule's target.
INSTALL = . $(@D)/bin/activate && $(PIP) install --quiet
LABEL_STUDIO := label-studio==1.23.2
SOURCE := model backend formats workers pages cli

.PHONY: install demo tutorial docs test test-long test-fast faults bench bench-gpu lint programs requirements

install: .venv/.installed

.venv/.installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pyramid-ner needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv .venv
	$(INSTALL) --requirement requirements.txt
	$(INSTALL) --no-deps --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(INSTALL) --constraint requirements.txt --editable '.[dev]'
	touch $@

.venv/.installed-bench: .venv/.installed
	$(INSTALL) --constraint requirements.txt --editable '.[bench]'
	touch $@

# Label Studio's pins conflict with ours, so it has an environment of its own.
.venv-label-studio/.installed:
	$(PYTHON) -m venv .venv-label-studio
	$(INSTALL) '$(LABEL_STUDIO)'
	touch $@

# So has label-studio-ml, which pins Flask 1, and imports rq without asking for it.
.venv-label-studio-ml/.installed:
	$(PYTHON) -m venv .venv-label-studio-ml
	$(INSTALL) label-studio-ml==1.0.9 'rq<2'
	touch $@

programs:
	@scripts/install-programs

demo: .venv/.installed .venv-label-studio/.installed
	@exec $(BIN)/python -m demo $(ARGS)

tutorial: .venv/.installed .venv-label-studio/.installed
	@exec $(BIN)/python -m demo.tutorial

# The manual as a site, in site/. A dead link fails it.
docs: .venv/.installed-dev
	$(BIN)/mkdocs build --strict

# Three processes keep two cores busy, as many tests wait for a server.
test: .venv/.installed-dev .venv-label-studio/.installed .venv-label-studio-ml/.installed programs
	$(BIN)/python -m pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder --durations 20 -m 'not long' $(ARGS)

test-long:
	$(MAKE) test ARGS="-m long $(ARGS)"

# No download, no server and no process of ours: what to run after each edit.
test-fast: .venv/.installed-dev
	HF_HUB_OFFLINE=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadgroup -m 'not slow and not long' $(ARGS) \
		tests/test_*.py tests/model tests/backend tests/formats tests/workers tests/pages

# The long forms of two tests: so many faults on each of two databases, then ten minutes of load.
faults: .venv/.installed-dev programs
	FAULTS=$(FAULTS) LOAD_SECONDS=600 $(BIN)/python -m pytest --capture=no tests/faults $(ARGS)

bench: .venv/.installed-bench .venv-label-studio/.installed programs
	$(BIN)/python -m benchmarks.speed $(or $(CORPORA),$(error name the corpora's folder: make bench CORPORA=...)) --device $(DEVICE) $(ARGS)

# The loop on CUDA and on the CPU. It needs no corpus and no Label Studio.
bench-gpu: .venv/.installed
	$(BIN)/python -m benchmarks.gpu $(ARGS)

# mypy has to see the source folders under their installed name, so the checkout is linked as `pyramid_ner`.
lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .mypy_cache/path && ln -sfn "$(CURDIR)" .mypy_cache/path/pyramid_ner
	MYPYPATH=.mypy_cache/path $(BIN)/mypy $(SOURCE:%=-p pyramid_ner.%) -p demo -p benchmarks

requirements:
	PYTHON=$(PYTHON) scripts/pin-requirements
