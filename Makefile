# Every target sets up .venv first. To use a Python that already has the dependencies, with no
# network: make test PYTHON=python3
PYTHON ?= .venv/bin/python
JOBS ?= auto
ENVIRONMENT := $(if $(filter .venv/%,$(PYTHON)),.venv/installed)
C_FILES = $(shell find csrc kernels tests benchmarks -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')

.PHONY: build demo test test-long test-standin test-sanitized test-install docs lint format benchmark

build: $(ENVIRONMENT)
	$(PYTHON) setup.py --quiet build_ext --inplace

.venv/installed: pyproject.toml
	python3 -m venv .venv
	$(PYTHON) -m pip install --quiet --upgrade setuptools --editable '.[cu12,test,lint,docs]'
	touch $@

demo: build
	$(PYTHON) -m pygpured
	for example in examples/*.py; do echo; echo $$example; PYTHONPATH=.:$$PYTHONPATH $(PYTHON) $$example || exit; done

test: build
	$(PYTHON) -m pytest -n $(JOBS) -m 'not long'

test-long: build
	$(PYTHON) -m pytest -n $(JOBS) -m long

test-standin: build
	$(PYTHON) -m pytest -n $(JOBS) --standin=h100
	for model in t4 rtx tiny; do $(PYTHON) -m pytest -n $(JOBS) --standin=$$model -m family || exit; done

# A copy of the sources, built under AddressSanitizer and UndefinedBehaviorSanitizer. It runs the
# suite on the CPU device, and then the kernel families and exchanges on the stand-in, which checks
# their kernels too. SciPy throws C++ exceptions, for which the sanitizer needs libstdc++ first.
test-sanitized: $(ENVIRONMENT)
	rm -rf build/sanitized && mkdir -p build/sanitized
	cp -a setup.py pyproject.toml README.md csrc kernels pygpured tests benchmarks examples docs build/sanitized
	cd build/sanitized && export CFLAGS="-g -fsanitize=address,undefined -fno-sanitize-recover" && \
	$(abspath $(PYTHON)) setup.py --quiet build_ext --inplace --force && \
	export LD_PRELOAD="$$(cc -print-file-name=libasan.so) $$(c++ -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 PYTHONMALLOC=malloc \
	PYGPURED_DEVICE=cpu PYGPURED_CACHE_DIR=$(abspath build/cache) && \
	$(abspath $(PYTHON)) -m pytest -n $(JOBS) --capture=sys -m 'not once' && \
	$(abspath $(PYTHON)) -m pytest -n $(JOBS) --capture=sys --standin -k 'family or test_exchange'

test-install: $(ENVIRONMENT)
	PATH="$(abspath .venv/bin):$$PATH" tests/install.sh python3 'numpy==2.0.*'

docs: build
	PYTHONPATH=. $(PYTHON) -m sphinx --quiet --fail-on-warning docs build/site

benchmark: build
	$(PYTHON) -m benchmarks

lint: build
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	$(PYTHON) -m mypy.stubtest pygpured._core
	.venv/bin/clang-format --dry-run --Werror $(C_FILES)
	$(PYTHON) -m tests.tidy

format: $(ENVIRONMENT)
	.venv/bin/ruff format
	.venv/bin/clang-format -i $(C_FILES)
