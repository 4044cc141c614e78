# Every target sets up what it needs: Python packages in .venv, SPIR-V tools and a Vulkan driver in .tools.
PYTHON ?= python3
BIN := .venv/bin
WITH_NODE := PATH="$(CURDIR)/.tools/node/bin:$$PATH"
# Folders are listed too, so that deleting a file also causes a rebuild.
SOURCES := $(shell find src/pellucid -name __pycache__ -prune -o -print) $(wildcard bin/* launcher/*) setup.py pyproject.toml

.PHONY: test extension soak fuzz prove test-install bench demo lint install tools clean

test: install .tools/ready-for-tests .tools/bin/chromium .tools/dap-client/ready .venv/group-test
	PYTHONPATH= $(BIN)/pytest -n auto -q $(TESTS)

test-install: tools .venv/group-packaging
	$(BIN)/python scripts/check_install.py $(INSTALLS)

soak: install .tools/ready-for-tests .venv/group-test
	PYTHONPATH=tests $(BIN)/python -m generated.soak $(SOAK)

# The readers run from the source, since atheris sees no coverage in compiled code.
FUZZ_SECONDS ?= 1800
fuzz: install tools .venv/group-fuzz
	PYTHONPATH=tests $(BIN)/python -m fuzz.modules $(FUZZ)
	for reader in binary assembly config; do \
		PYTHONPATH=src:tests $(BIN)/python -m fuzz.readers $$reader -max_total_time=$(FUZZ_SECONDS) || exit; \
	done

prove: .venv/group-prove
	PYTHONPATH=src $(BIN)/python -m proofs $(PROVE)

bench: install .tools/radv .tools/ready-for-tests .venv/group-bench .tools/dap-client/ready
	PYTHONPATH=tests $(BIN)/python -m benchmarks $(BENCH)

demo: install tools
	PYTHONPATH= $(BIN)/python examples/demo.py

extension: .tools/vsce/ready
	mkdir -p build
	cp LICENSE editors/vscode/
	cd editors/vscode && $(WITH_NODE) "$(CURDIR)/.tools/vsce/node_modules/.bin/vsce" package --no-dependencies \
		--allow-missing-repository --out "$(CURDIR)/build/pellucid.vsix"

lint: .venv/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=src $(BIN)/lint-imports --no-cache

install: .venv/installed

tools: .tools/ready

clean:
	rm -rf .venv .tools build src/*.egg-info

.venv/created:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q 'pip>=25.1'
	touch $@

.venv/group-%: pyproject.toml .venv/created
	$(BIN)/python -m pip install -q --group $*
	touch $@

# Setuptools would package whatever an earlier build left in build/lib.
.venv/installed: $(SOURCES) .venv/created
	@echo "Compiling pellucid. This takes a few minutes."
	rm -rf build/lib*
	$(BIN)/python -m pip install -q .
	PYTHONPATH= $(BIN)/pellucid --version
	touch $@

.tools/ready: scripts/install_tools.py | .venv/group-tools
	$(BIN)/python scripts/install_tools.py .tools
	touch $@

.tools/ready-for-tests: .tools/ready
	$(BIN)/python scripts/install_tools.py .tools --for-tests
	touch $@

.tools/node/ready: | .venv/group-tools
	$(BIN)/python scripts/install_tools.py .tools --node
	touch $@

.tools/dap-client/ready: $(wildcard tests/adapter/client/package*.json)
.tools/vsce/ready: $(wildcard editors/packaging/package*.json)
.tools/dap-client/ready .tools/vsce/ready: | .tools/node/ready
	mkdir -p $(@D)
	cp $^ $(@D)
	cd $(@D) && $(WITH_NODE) npm ci --cache ../npm-cache --ignore-scripts --no-audit --no-fund --no-update-notifier
	touch $@

.tools/radv: | .tools/ready
	$(BIN)/python scripts/install_tools.py .tools --radv

# Without a browser, only the tests of the page fail.
.tools/bin/chromium: | .tools/ready
	-$(BIN)/python scripts/install_browser.py .tools
