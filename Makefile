# `make demo` needs only a light virtual environment. Everything else runs in one prefix that
# holds Python and R together.
PYTHON ?= python3
BUILD ?= $(CURDIR)/.build
VENV := $(BUILD)/venv
PREFIX := $(BUILD)/r
RUN := PATH="$(PREFIX)/bin:$$PATH" RPY2_CFFI_MODE=ABI RETICULATE_PYTHON="$(PREFIX)/bin/python"

ifneq ($(wildcard ../shared/data),)
export QUTSPARSE_DATA ?= $(abspath ../shared/data)
endif

.PHONY: demo setup test test-python lint clean

demo: $(VENV)/.installed
	"$(VENV)/bin/qutsparse" demo

setup: $(PREFIX)/.installed

test: test-python

test-python: setup
	$(RUN) python -m pytest -n 2 --dist loadfile

lint: setup
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

clean:
	rm -rf "$(BUILD)"

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv "$(VENV)"
	"$(VENV)/bin/python" -m pip install --quiet --editable .
	touch "$@"

$(PREFIX)/.created: tools/create_r_prefix.py
	$(PYTHON) -m venv "$(BUILD)/installer"
	"$(BUILD)/installer/bin/python" -m pip install --quiet py-rattler
	"$(BUILD)/installer/bin/python" tools/create_r_prefix.py "$(PREFIX)"
	touch "$@"

$(PREFIX)/.installed: $(PREFIX)/.created pyproject.toml
	$(RUN) python -m pip install --quiet --editable ".[dev,r,cluster]"
	touch "$@"
