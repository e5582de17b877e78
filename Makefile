PYTHON ?= python3
VENV ?= .venv
NEWEST ?= python3.14
BIN := $(VENV)/bin

.PHONY: demo test newest lint bench installs

demo: $(VENV)/.installed
	$(BIN)/python examples/make_data.py build
	$(BIN)/typedp check examples/quickstart.py
	$(BIN)/typedp run examples/quickstart.py:payroll build/people.csv
	$(BIN)/typedp run examples/quickstart.py:friendships build/friends.txt

test: $(VENV)/.installed-test
	$(BIN)/pytest -n auto --dist loadfile

# What depends on the version of Python: annotations, bytecode, digests of code, and how workers start.
newest:
	$(NEWEST) -m venv $(VENV)/newest
	$(VENV)/newest/bin/python -m pip install --quiet --editable . hypothesis pytest
	$(VENV)/newest/bin/pytest tests/contracts tests/released tests/tables/test_schema.py \
		tests/checker/test_cases.py::test_through_the_gate \
		$(patsubst %,tests/core/test_%.py,asserts entry failures natural_runs overloads workers)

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
