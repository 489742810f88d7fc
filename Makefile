PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
EXTRAS := espnet,zh,ja,onnx,web,eval,eval-zh,dev
BOTH_RELEASES := tests/espnet/test_as_in_espnet.py tests/espnet/test_espnet_tts.py
# uv, because the newest pip refuses one of ESPnet's dependencies.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraints constraints.txt --editable
# The tests start ESPnet dozens of times, which takes twice as long if nothing may be cached.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-newest lint setup espeak pins

demo: espeak $(VENV)/installed-synthesis
	$(BIN)/maskgct synthesize --model nano --seed 0 \
		--prompt demo/prompt.flac --prompt-text "$$(cat demo/prompt.txt)" \
		--text "Hello, and welcome. I learned this voice from a few seconds of speech." \
		--out out/demo.wav
	@echo "Listen to $(CURDIR)/out/demo.wav, and to its prompt, demo/prompt.flac"

test: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 3 --dist loadgroup $(TESTS)

# ESPnet's newest release needs a later Python than 202511 does, and so its own environment.
NEWEST_PYTHON ?= python3.12
test-newest:
	$(MAKE) test PYTHON=$(NEWEST_PYTHON) VENV=.venv-newest EXTRAS=espnet,dev TESTS='$(BOTH_RELEASES)'

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

setup: espeak $(VENV)/installed

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Python 3.11 or later is needed: run make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

$(VENV)/installed-synthesis: setup.cfg constraints.txt | $(BIN)/uv
	$(INSTALL) .
	touch $@

$(VENV)/installed: setup.cfg constraints.txt | $(BIN)/uv
	$(INSTALL) '.[$(EXTRAS)]'
	touch $@ $(VENV)/installed-synthesis

espeak:
	@command -v espeak-ng >/dev/null || [ -n "$$MASKGCT_ESPEAK_LIBRARY" ] || \
	if command -v apt-get >/dev/null && [ "$$(id -u)" = 0 ]; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq espeak-ng; \
	elif command -v brew >/dev/null; then \
		brew install espeak-ng; \
	elif command -v dnf >/dev/null; then \
		echo "espeak-ng is missing. Run: sudo dnf install espeak-ng" >&2; exit 1; \
	else \
		echo "espeak-ng is missing. Run: sudo apt-get install espeak-ng" >&2; exit 1; \
	fi

# Rewrites constraints.txt and the peers' pins after a change to their sources. Versions that still fit are kept.
pins: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --python $(BIN)/python --all-extras --no-annotate \
		--universal --python-version 3.11 \
		--custom-compile-command 'make pins' --output-file constraints.txt setup.cfg
	for peer in evaluation/maskgct_eval/systems/pins/*.in; do \
		$(BIN)/uv pip compile --quiet --no-annotate --universal --python-version 3.11 \
			--custom-compile-command 'make pins' --output-file $${peer%.in}.txt $$peer || exit; \
	done
