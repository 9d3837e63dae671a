PYTHON ?= python3

.PHONY: demo test benchmark docs

demo: .venv-demo/installed
	.venv-demo/bin/spkver recipe demo exp/demo

test: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/shellcheck -x .ci/run recipes/*/*.sh tests/*/*.sh
	.venv/bin/pytest -n auto --maxprocesses 4 --dist worksteal

# make benchmark TASK=a/one_conversation/task, with Kaldi's programs on the PATH
benchmark: .venv/installed
	.venv/bin/python -m tests.bench "$(TASK)" exp/benchmark

docs: .venv/installed
	.venv/bin/python -m tests.docs.stage_reference >docs/stages.md

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[test]'
	touch $@
