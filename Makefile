# `make demo` needs only a light virtual environment. Everything else runs in one prefix that
# holds Python and R together.
PYTHON ?= python3
BUILD ?= $(CURDIR)/.build
VENV := $(BUILD)/venv
PREFIX := $(BUILD)/r
R_LIBRARY := $(BUILD)/library
RUN := PATH="$(PREFIX)/bin:$$PATH" RPY2_CFFI_MODE=ABI RETICULATE_PYTHON="$(PREFIX)/bin/python" \
	R_LIBS="$(R_LIBRARY)"
PYTEST := $(RUN) QUTSPARSE_R_LIBRARY="$(R_LIBRARY)" python -m pytest -n 2 --dist worksteal

ifneq ($(wildcard ../shared/data),)
export QUTSPARSE_DATA ?= $(abspath ../shared/data)
endif

.PHONY: demo setup test test-python test-r test-rates test-floors lint r-package r-docs \
	check-r check-r-install vignettes vignettes-python vignettes-r clean

demo: $(VENV)/.installed
	"$(VENV)/bin/qutsparse" demo

setup: $(PREFIX)/.installed

test: setup
	$(MAKE) --jobs=2 test-python test-r

test-python: r-package
	$(PYTEST) -m "not rates"

test-rates: r-package
	$(PYTEST) -m rates

test-r: r-package
	cd rbridge/tests && $(RUN) NOT_CRAN=true Rscript testthat.R

# AnnData is tested only here, because on Python 3.11 it would hold pandas back.
FLOORS := $(BUILD)/floors
QUICK_TESTS := tests/design tests/storage tests/files tests/models/test_misleading.py \
	'tests/test_manual.py::test_the_python_examples[large-data]'

test-floors:
	$(PYTHON) -m venv "$(FLOORS)"
	"$(FLOORS)/bin/python" -m pip install --quiet uv pytest pytest-xdist hypothesis polars xlwt
	"$(FLOORS)/bin/uv" pip install --quiet --python "$(FLOORS)/bin/python" \
		--resolution lowest-direct --editable ".[plink,anndata]"
	CI= "$(FLOORS)/bin/python" -m pytest -n 2 --dist loadfile $(QUICK_TESTS)

lint: r-package
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports --no-cache
	$(RUN) LINTR_ERROR_ON_LINT=true Rscript -e 'lintr::lint_package("rbridge")'

r-package: setup
	mkdir -p "$(R_LIBRARY)"
	$(RUN) R CMD INSTALL --library="$(R_LIBRARY)" rbridge

# Rewrites rbridge/man and rbridge/NAMESPACE from the comments in rbridge/R.
r-docs: setup
	$(RUN) Rscript -e 'roxygen2::roxygenise("rbridge")'

check-r: setup
	$(RUN) Rscript tools/check_r_package.R "$(BUILD)/check"

# Installs into an empty R library and lets the package set up its own Python.
check-r-install: setup
	"$(PREFIX)/bin/Rscript" tools/check_r_install.R

# QUTSPARSE_QUICK=1 runs at a small size, and leaves the committed pages alone.
PAGES := $(if $(filter 1,$(QUTSPARSE_QUICK)),$(BUILD)/vignettes,vignettes)

vignettes: vignettes-python vignettes-r

vignettes-python: setup
	$(RUN) python tools/render_vignette.py "$(PAGES)" vignettes/*.py

vignettes-r: r-package
	$(RUN) Rscript tools/render_r_vignette.R "$(PAGES)"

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
