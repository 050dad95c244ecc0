export RASA_TELEMETRY_ENABLED := false
export TF_CPP_MIN_LOG_LEVEL := 3
export SQLALCHEMY_SILENCE_UBER_WARNING := 1
# Rasa 3.6 and its pinned libraries warn about one another at every start.
export PYTHONWARNINGS := ignore::DeprecationWarning,ignore:pkg_resources is deprecated
# The shell gives up on a reply after 10 s, which is less than Convline's own deadline.
export RASA_SHELL_STREAM_READING_TIMEOUT_IN_SECONDS := 60

BIN := .venv/bin
UV := $(or $(shell uv --version >/dev/null 2>&1 && command -v uv),.tools/bin/uv)
# Importing Sanic turns deprecation warnings back on, whatever PYTHONWARNINGS says, and Rasa does so for matplotlib's.
RASA := $(BIN)/python -c 'import sanic, warnings; warnings.simplefilter("ignore", DeprecationWarning); \
	import matplotlib.pyplot; from rasa.__main__ import main; main()'
MODEL := models/bookshop.tar.gz
BOT := config.yml domain.yml data/rules.yml $(wildcard data/nlu/*.yml)

.PHONY: chat web telegram slack setup test drill benchmark lint

chat: setup
	$(RASA) shell --model $(MODEL) --interface 127.0.0.1 --quiet

web telegram slack: setup
	$(if $(filter web,$@),@echo "When Rasa is up the page is at http://127.0.0.1:5005/webhooks/web/")
	$(RASA) run --model $(MODEL) --interface 127.0.0.1 --credentials deploy/$@.yml

setup: .venv/.downloaded $(MODEL)

test: setup
	$(BIN)/pytest
	$(RASA) test core --model $(MODEL) --stories tests/stories --no-plot --fail-on-prediction-errors

# Needs Debian's redis-server, postgresql and nginx; see docs/deployment.md.
drill: setup
	PYTHONPATH=tests $(BIN)/python -m drill $(ARGS)

# llama.cpp is compiled for this CPU, which needs a C++ compiler and some minutes.
benchmark: setup
	$(UV) sync --frozen --extra rasa --group peers
	PYTHONPATH=benchmarks $(BIN)/python -m speed $(ARGS)

# mypy cannot follow the package's folder mapping, so it reads a copy that is laid out as installed.
lint: .venv/.synced
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed/convline
	cp -R bot/*.py $(patsubst %/__init__.py,%,$(wildcard bot/*/__init__.py)) components actions build/typed/convline
	MYPYPATH=build/typed $(BIN)/mypy -p convline

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv

.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --extra rasa
	touch $@

.venv/.downloaded: .venv/.synced $(wildcard bot/weights/*/manifest.json)
	$(BIN)/convline download
	touch $@

$(MODEL): $(BOT) .venv/.synced
	$(RASA) train --fixed-model-name bookshop --force
