PYTHON ?= python3
VENV ?= .venv
INSTALLED := $(VENV)/.installed
PYTEST := $(VENV)/bin/python -m pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

.PHONY: demo test quick lint install constraints

demo: $(INSTALLED)
	$(VENV)/bin/python sweeps/al_grid.py

test: $(INSTALLED)
	$(PYTEST)

quick: $(INSTALLED)
	$(PYTEST) -m "not slow"

lint: $(INSTALLED)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/lint-imports --no-logo
	$(VENV)/bin/mypy

install: $(INSTALLED)

$(INSTALLED): pyproject.toml infra/constraints.txt
	test -x $(VENV)/bin/python || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --no-compile --constraint infra/constraints.txt --editable '.[dev]'
	@# Python compiles what it imports, unless told not to. Files meant for other Pythons fail.
	test -z "$$PYTHONDONTWRITEBYTECODE" || $(VENV)/bin/python -m compileall -qq -j 0 $(VENV)/lib || true
	touch $@

# Pins whatever is installed. Local tags such as +cpu are dropped, so that any build of torch fits.
constraints:
	$(VENV)/bin/python -m pip freeze --exclude-editable | sed 's/+.*//' > infra/constraints.txt
