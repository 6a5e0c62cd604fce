PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: demo test lint install lock reader benchmark speed small-model

demo: install  ## Serve the demo shop on 127.0.0.1
	$(BIN)/seamdesk demo --port $(PORT)

test: .venv/dev-installed  ## Run the tests; ARGS goes to pytest
	$(BIN)/seamdesk prepare_reader
	$(BIN)/pytest $(ARGS)

lint: .venv/dev-installed  ## Check style, types, imports and migrations
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/seamdesk makemigrations --check --dry-run

reader: install build/tuning/installed  ## Refit and retune the shipped reader, after a change to its examples
	SEAMDESK_EMBEDDING_MODEL=none $(BIN)/seamdesk prepare_reader --ship
	build/tuning/bin/python -m tuning

benchmark: install  ## Measure the local reader, and imports
	$(BIN)/python -m benchmarks.reader
	$(BIN)/python -m benchmarks.importing

speed: .venv/dev-installed build/peers/installed  ## Measure the seam beside its peers, and the product under load
	$(BIN)/python -m benchmarks.seam build/peers
	$(BIN)/python -m benchmarks.load
	$(BIN)/python -m benchmarks.growth

small-model: .venv/dev-installed  ## Play the suite against a real small model; needs llama.cpp, and takes ARGS
	$(BIN)/python -m benchmarks.small_model $(ARGS)

install: .venv/installed  ## Create .venv, with the seamdesk command in it

lock:  ## Pin the newest versions that pyproject.toml allows
	rm -rf build/lock && $(PYTHON) -m venv build/lock
	build/lock/bin/pip install --quiet --editable '.[dev]'
	build/lock/bin/pip list --format freeze --exclude seamdesk --exclude pip --exclude setuptools > requirements.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Seamdesk needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv --clear .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing Seamdesk and its libraries into .venv. The first time takes a minute or two."
	$(BIN)/pip install --quiet --constraint requirements.txt --editable .
	touch $@

.venv/dev-installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[dev]'
	touch $@ .venv/installed

build/tuning/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv --clear build/tuning
	build/tuning/bin/pip install --quiet --constraint requirements.txt --editable '.[tuning]'
	touch $@

build/peers/installed: benchmarks/seam/peers.txt
	$(PYTHON) -m venv --clear build/peers
	build/peers/bin/pip install --quiet --requirement $<
	touch $@
