# ONNX Runtime, cyvcf2 and pgenlib have no builds for a later Python.
PYTHON ?= python$(shell cat .python-version)
VENV := .venv
ENGINE := 25.04.4
OLDEST_ENGINE := 24.10.0
# The demo uses the Nextflow on PATH if there is one. Tests always use the two engines above.
NEXTFLOW ?= $(or $(shell command -v nextflow),.tools/nextflow-$(ENGINE)/nextflow)
UV := $(or $(shell command -v uv),$(VENV)/bin/uv)
FLAVOUR ?= cpu

export PATH := $(CURDIR)/$(VENV)/bin:$(PATH):$(CURDIR)/.tools/slim/bin:$(CURDIR)/.tools/apptainer/bin

from_conda = command -v $(1) >/dev/null || \
	micromamba create --yes --quiet --prefix "$(CURDIR)/.tools/$(1)" --channel conda-forge $(1)

.PHONY: help setup demo lint test test-deploy image docker-image bench validate model verdict-model lock schema
.DELETE_ON_ERROR:

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 16

setup: $(VENV)/.installed $(NEXTFLOW) ## Install armscan in .venv, and Nextflow if there is none

demo: setup ## Find a planted sweep and inversion with Nextflow, into results/
	$(VENV)/bin/armscan demo --outdir demo >/dev/null
	"$(NEXTFLOW)" run . --input demo/cohort.vcf.gz --samples demo/samples.tsv --genes demo/genes.gff3 --outdir results
	@echo "What was planted: demo/truth.json"

lint: $(VENV)/.complete ## Run ruff and mypy
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

test: lint .tools/nextflow-$(ENGINE)/nextflow .tools/nextflow-$(OLDEST_ENGINE)/nextflow ## Lint, and run the tests
	scripts/install-programs chromium bgzip:tabix bcftools
	-$(call from_conda,slim)
	$(VENV)/bin/pytest --numprocesses auto --maxprocesses 8 --dist worksteal $(PYTEST_ARGS)

test-deploy: $(VENV)/.complete .tools/nextflow-$(ENGINE)/nextflow ## Test against Docker, Apptainer and Slurm (as root)
	scripts/install-programs dockerd:docker.io debootstrap slurmctld slurmd sbatch:slurm-client munged:munge
	$(call from_conda,apptainer)
	$(VENV)/bin/pytest --timeout 3600 -m deploy tests/deploy $(PYTEST_ARGS)

docker-image:
	docker build --file containers/Dockerfile --build-arg FLAVOUR=$(FLAVOUR) --tag armscan:$(FLAVOUR) $(BUILD_ARGS) .

image: docker-image ## Build armscan:cpu and, given Apptainer, its .sif; FLAVOUR=train or cuda for the others
	@if tool=$$(command -v apptainer || command -v singularity); then \
		set -x; "$$tool" build --force "$(or $(SIF),containers/armscan-$(FLAVOUR).sif)" docker-daemon://armscan:$(FLAVOUR); \
	else echo "No apptainer or singularity on PATH, so no .sif was built."; fi

bench: setup $(VENV)/.complete ## Time armscan and its peers
	$(VENV)/bin/python -m benchmarks $(ARGS)

validate: setup $(VENV)/.complete ## Rerun the papers' experiments
	-$(call from_conda,slim)
	$(VENV)/bin/python -m validation $(ARGS)

# Each step is a folder, so a build that was stopped goes on from the last one that is whole.
MODEL_SEED ?= 1
MODEL_WORK := .cache/model-$(MODEL_SEED)
MODEL_SHARDS := $(foreach shard,0 1 2 3,$(MODEL_WORK)/simulations-$(shard))

model: $(MODEL_WORK)/exported ## Rebuild the shipped network from MODEL_SEED; an hour, and 16 GB of memory
	cp $</model.onnx python/armscan/sweeps/network/shipped.onnx

$(MODEL_WORK)/simulations-%: | $(VENV)/.complete
	$(VENV)/bin/armscan simulate --broad --shard $* --seed $(MODEL_SEED) --outdir $@

$(MODEL_WORK)/trained: $(MODEL_SHARDS)
	$(VENV)/bin/armscan train $^ --recipe long --seed $(MODEL_SEED) --outdir $@

$(MODEL_WORK)/exported: $(MODEL_WORK)/trained
	$(VENV)/bin/armscan export $< --outdir $@

verdict-model: $(VENV)/.complete ## Refit the inversions' probability to simulations; 15 minutes on two cores
	$(VENV)/bin/python -m verdict_training --seed $(MODEL_SEED) $(ARGS)

schema: $(VENV)/.complete ## Rewrite the run's options in nextflow_schema.json
	$(VENV)/bin/python scripts/write_schema.py

lock: ## Rewrite the locks; ARGS=--upgrade moves the pins
	scripts/lock $(ARGS)

$(VENV)/bin/python:
	@command -v $(PYTHON) >/dev/null || { echo "There is no $(PYTHON) on PATH. Name one: make PYTHON=..." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(VENV)/bin/python
	test -x "$(UV)" || $(VENV)/bin/python -m pip install --quiet uv
	"$(UV)" pip install --quiet --python $(VENV)/bin/python --constraint constraints.txt --editable '.[cpu]'
	$(VENV)/bin/python -m compileall -q python
	touch $@

# PyTorch and the tools of development, which a run with the shipped network does not need.
$(VENV)/.complete: $(VENV)/.installed
	"$(UV)" pip install --quiet --python $(VENV)/bin/python --constraint constraints.txt --editable '.[cpu,train]' --group dev
	touch $@

.tools/nextflow-%/nextflow: scripts/nextflow-engine.pom.xml scripts/nextflow-launcher
	rm -rf $(@D)
	scripts/install-nextflow $* $(@D)
