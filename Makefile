PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench installs

demo: $(VENV)/.installed
	$(BIN)/python examples/make_data.py build
	$(BIN)/typedp check examples/quickstart.py
	$(BIN)/typedp run examples/quickstart.py:payroll build/people.csv
	$(BIN)/typedp run examples/quickstart.py:friendships build/friends.txt

test: $(VENV)/.installed-test
	$(BIN)/pytest -n auto --dist loadfile

lint: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/mypy

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks

installs: $(VENV)/.installed
	$(BIN)/python .ci/installs.py

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit("typedp needs Python 3.11 or later: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable '.[test,$*]'
	touch $@
