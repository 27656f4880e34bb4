# Every target sets up .venv first. To use a Python that already has the dependencies, with no
# network: make test PYTHON=python3
PYTHON ?= .venv/bin/python
JOBS ?= auto
ENVIRONMENT := $(if $(filter .venv/%,$(PYTHON)),.venv/installed)
C_FILES = $(shell find csrc kernels tests benchmarks -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')

.PHONY: build demo test test-device test-standin lint format benchmark

build: $(ENVIRONMENT)
	$(PYTHON) setup.py --quiet build_ext --inplace

.venv/installed: pyproject.toml
	python3 -m venv .venv
	$(PYTHON) -m pip install --quiet --upgrade setuptools --editable '.[test,lint]'
	touch $@

demo: build
	$(PYTHON) -m pygpured
	for example in examples/*.py; do echo; echo $$example; PYTHONPATH=. $(PYTHON) $$example || exit; done

test: test-device test-standin

test-device: build
	$(PYTHON) -m pytest -n $(JOBS)

test-standin: build
	$(PYTHON) -m pytest -n $(JOBS) --standin

benchmark: build
	$(PYTHON) -m benchmarks

lint: build
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/clang-format --dry-run --Werror $(C_FILES)
	$(PYTHON) -m tests.tidy

format: $(ENVIRONMENT)
	.venv/bin/ruff format
	.venv/bin/clang-format -i $(C_FILES)
