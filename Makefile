PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# uv is fetched into .tools where the machine has none.
UV := $(or $(shell command -v uv),.tools/uv/bin/uv)

.PHONY: run install test test-thorough contract lint schemas deploy screenshots lock
.PHONY: bench bench-recall bench-twin bench-wide bench-cluster soak chaos

run: $(INSTALLED)
	@$(BIN)/yanshi up $(ARGS)

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/pytest -n 4 --dist loadfile --no-loadscope-reorder -m "not thorough" $(ARGS)

test-thorough: $(INSTALLED)
	$(BIN)/pytest -n 2 -m thorough $(ARGS)

contract: $(INSTALLED)
	$(BIN)/pytest tests/contract/$(SERVICE) $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	UV=$(UV) $(BIN)/python -m bench.peers $(ARGS)

bench-recall: $(INSTALLED)
	UV=$(UV) $(BIN)/python -m bench.recall $(ARGS)

bench-twin: $(INSTALLED)
	$(BIN)/python -m bench.twin $(ARGS)

bench-wide: $(INSTALLED)
	$(BIN)/python -m bench.wide $(ARGS)

bench-cluster: $(INSTALLED)
	$(BIN)/python -m bench.cluster $(ARGS)

soak: $(INSTALLED)
	$(BIN)/python -m bench.soak $(ARGS)

chaos: $(INSTALLED)
	$(BIN)/python -m bench.chaos $(ARGS)

schemas: deploy
	$(BIN)/python tools/schemas.py
	for page in tools/*_page.py; do $(BIN)/python $$page || exit; done

deploy: $(INSTALLED)
	$(BIN)/python -m deploy.generate

screenshots: $(INSTALLED)
	$(BIN)/python tools/screenshots.py $(ARGS)

lock: | $(UV)
	$(UV) pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml -o requirements.lock
	$(UV) pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
		--group dev -c requirements.lock -o requirements-dev.lock

$(INSTALLED): pyproject.toml requirements.lock requirements-dev.lock | $(UV)
	$(UV) venv -q --allow-existing --python '>=3.11' .venv
	$(UV) pip install -q --python .venv --compile-bytecode \
		-r requirements.lock -r requirements-dev.lock -e .
	@touch $@

.tools/uv/bin/uv:
	$(PYTHON) -m pip install -q --target .tools/uv uv
