# Each target makes the environment that it needs, in a .venv-* folder here.
#
#   make demo      build, bake and export the demo character's space into build/demo
#   make test      run the tests, on up to four cores; ARGS="-k loading" goes to pytest, and ARGS="-n 0" uses one
#   make gui-test  test in a real Blender window, and save screenshots in build/screenshots; it takes ARGS too
#   make godot-test  play exports in Godot 4: GODOT=PATH, the one on the PATH, or that of a Debian sid chroot
#   make windows-test  run the command's main jobs on the Windows wheel, under Wine; it needs wine and micromamba
#   make matrix    the tests on all four Blender wheels, then in a window of Blender 4.3 and of 5.2; over an hour
#   make pictures  make the pictures in docs/images
#   make lint      ruff and mypy
#   make zip       build and validate the extension in dist; needs npm, for three.js
#   make accuracy  measure bakes of the real rigs and mocap in ../shared, for docs/accuracy.md
#   make warping   the same for warped bakes, for docs/warping.md
#   make retargeting  measure retargets between them, for docs/retargeting.md
#   make bench     the next two, on the real rigs in ../shared, for docs/performance.md
#   make bench-features  time each feature through an operator, the API and a command
#   make bench-nla  time bakes and the preview against the NLA, and the stage
#   make bench-size  time and memory at the usual size and at ten times it, for docs/performance.md
#   make bench-loading  time the BVH reader against Blender's importer, for docs/performance.md
#   make solvers   score and draw the solvers, for docs/solvers.md
#   make clean     remove the environments and all that was built
#
# BPY=4.2, 4.5, 5.2 or 5.3 chooses the Blender. The default is 5.2, or 4.5 where there is Python 3.11 but no 3.13.
# TORCH=1 also installs PyTorch, which can be several GB, for the tests of training. CI does so.
# gui-test and pictures run in a Debian chroot, which they make as root (SUITE=trixie or sid), or use BLENDER=PATH.

FIND_PYTHON := sh scripts/find_python.sh
ifndef BPY
BPY := $(shell ! $(FIND_PYTHON) 3.13 >/dev/null 2>&1 && $(FIND_PYTHON) 3.11 >/dev/null 2>&1 && echo 4.5 || echo 5.2)
endif

SHIPPED := filelock==4.7.0
LIBRARIES := $(SHIPPED) charset-normalizer==3.5.3
WHEEL_4.2 := bpy==4.2.23 numpy==1.26.4
WHEEL_4.5 := bpy==4.5.18 numpy==1.26.4
WHEEL_5.2 := bpy==5.2.6 numpy==2.5.5
WHEEL_5.3 := bpy==5.3.1 numpy==2.5.5
TEST_TOOLS := jsonschema==4.26.0 pytest==9.2.0 pytest-xdist==3.9.0 hypothesis==6.177.3 scipy==1.17.1 pillow==13.0.0 unreal-stub==0.3 ufbx==0.0.5 dask==2026.11.0 distributed==2026.11.0
TRAIN_TOOLS := torch==2.13.0
LINT_TOOLS := ruff==0.17.8 mypy==2.5.0 fake-bpy-module-5.2==20260730 numpy==2.4.6 $(LIBRARIES)

ifeq ($(WHEEL_$(BPY)),)
$(error There is no Blender "$(BPY)" to choose. Use BPY=4.2, 4.5, 5.2 or 5.3)
endif

ENV := .venv-$(BPY)
LINT := .venv-lint
GUI := .venv-gui
WINDOWS := .venv-windows
# A process for each core, each of which takes a whole file at a time, as a file's tests share slow fixtures.
IN_PARALLEL := -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
PIP := -m pip install --quiet --disable-pip-version-check

# Makes the environment $(1) with the first of the Python versions $(2) that is installed, unless it works already.
venv = $(1)/bin/python -c "import pip" 2>/dev/null || \
	{ python=$$($(FIND_PYTHON) $(2)) && "$$python" -m venv --clear $(1); }

.PHONY: bench bench-features bench-nla bench-size bench-loading matrix accuracy warping retargeting solvers demo test gui-test godot-test windows-test pictures lint zip clean

demo: $(ENV)/.command
	$(ENV)/bin/python -m blendspace demo --out build/demo

test: $(ENV)/.test $(if $(TORCH),$(ENV)/.torch) tests/js/node_modules/.installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(ENV)/bin/python -m pytest $(IN_PARALLEL) $(ARGS)

gui-test: $(GUI)/.plugin
	sh scripts/with_blender.sh sh scripts/gui_test.sh $(GUI)/plugin "$(BACKGROUND)" "$(WINDOW)" $(ARGS)

# Godot runs in each project's folder, so a relative path to it is made absolute.
godot-test: $(ENV)/.test
	GODOT="$(if $(findstring /,$(GODOT)),$(abspath $(GODOT)),$(GODOT))" $(ENV)/bin/python -m pytest $(or $(ARGS),tests/godot)

windows-test: $(ENV)/.test $(WINDOWS)/.bpy
	WINDOWS_ENV="$(abspath $(WINDOWS))" $(ENV)/bin/python -m pytest tests/windows $(ARGS)

# Every part runs, whatever came before it. The names of those that failed come last.
matrix:
	@failed=""; \
	for version in 4.2 4.5 5.2 5.3; do \
		$(MAKE) test BPY=$$version TORCH=$$([ $$version = 4.5 ] && echo 1) || failed="$$failed $$version"; done; \
	for suite in trixie sid; do SUITE=$$suite $(MAKE) gui-test || failed="$$failed $$suite"; done; \
	[ -z "$$failed" ] || { echo "Failed:$$failed" >&2; exit 1; }

pictures: $(GUI)/.plugin $(ENV)/.command tests/js/node_modules/.installed
	$(if $(ARGS),,$(ENV)/bin/python scripts/picture_of_the_set.py && $(ENV)/bin/python tests/picture_of_the_page.py)
	sh scripts/with_blender.sh sh scripts/in_window.sh -q tests/gui/pictures.py $(ARGS)

lint: $(LINT)/.tools
	$(LINT)/bin/python -m ruff check .
	$(LINT)/bin/python -m ruff format --check .
	MYPYPATH=$(LINT)/root $(LINT)/bin/python -m mypy -p blendspace

zip: $(ENV)/.bpy
	$(ENV)/bin/python scripts/build_zip.py dist

accuracy: $(ENV)/.command $(ENV)/.test
	$(ENV)/bin/python benchmarks/accuracy.py $(ARGS)

warping: $(ENV)/.command
	$(ENV)/bin/python benchmarks/warping.py $(ARGS)

retargeting: $(ENV)/.command
	$(ENV)/bin/python benchmarks/accuracy_retargeting.py $(ARGS)

ON_ONE_CORE = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(if $(shell command -v taskset),taskset -c 0) $(ENV)/bin/python

bench: bench-features bench-nla

bench-features: $(ENV)/.command
	$(ON_ONE_CORE) benchmarks/features.py $(ARGS)

bench-nla: $(ENV)/.command
	$(ON_ONE_CORE) benchmarks/speed.py $(ARGS)

bench-size: $(ENV)/.command
	$(ENV)/bin/python benchmarks/size.py $(ARGS)

bench-loading: $(ENV)/.command
	$(ENV)/bin/python benchmarks/loading.py

solvers: $(ENV)/.command $(ENV)/.test
	$(ENV)/bin/python benchmarks/solvers.py $(ARGS)

clean:
	rm -rf tests/js/node_modules .venv-* build dist wheels *.egg-info

$(ENV)/.bpy: Makefile
	@$(call venv,$(ENV),$(if $(filter 4.%,$(BPY)),3.11,3.13))
	@echo "Installing Blender $(BPY) in $(ENV). The first time, this downloads about 400 MB."
	$(ENV)/bin/python $(PIP) $(WHEEL_$(BPY)) $(LIBRARIES)
	@$(ENV)/bin/python -c "import bpy, os; os._exit(0)" || \
		{ echo "Blender cannot start. Install the system libraries that the README lists." >&2; exit 1; }
	@touch $@

$(ENV)/.command: $(ENV)/.bpy pyproject.toml
	$(ENV)/bin/python $(PIP) --no-deps --editable .
	@touch $@

$(ENV)/.test: $(ENV)/.bpy
	$(ENV)/bin/python $(PIP) $(WHEEL_$(BPY)) $(TEST_TOOLS)
	@touch $@

$(ENV)/.torch: $(ENV)/.test
	$(ENV)/bin/python $(PIP) $(WHEEL_$(BPY)) $(TRAIN_TOOLS)
	@touch $@

# Without npm, the tests of the web page and of the glTF validator are skipped.
tests/js/node_modules/.installed: tests/js/package.json
	@if command -v npm >/dev/null; then npm install --prefix tests/js --no-package-lock --no-audit --no-fund && touch $@; fi

# Only the plug-in and the extension's wheel, which are plain Python, are used from here. The rest comes with the chroot's Blender.
$(GUI)/.plugin: Makefile
	@$(call venv,$(GUI),3.13 3.11)
	$(GUI)/bin/python $(PIP) --no-deps --upgrade --target $(GUI)/plugin pytest-blender==3.0.8
	rm -rf wheels && $(GUI)/bin/python -m pip download --quiet --disable-pip-version-check --dest wheels $(SHIPPED)
	@touch $@

# Wine 8 lacks CopyFile2, and a function that Python's _wmi calls. Python does without both once they are gone.
$(WINDOWS)/.bpy: Makefile $(ENV)/.bpy
	@for tool in wine micromamba; do command -v $$tool >/dev/null || { echo "Install $$tool first." >&2; exit 1; }; done
	rm -rf $(WINDOWS)
	micromamba create --quiet --yes --prefix "$(abspath $(WINDOWS))/python" --platform win-64 --channel conda-forge python=3.13
	rm $(WINDOWS)/python/DLLs/_wmi.pyd
	$(ENV)/bin/python $(PIP) --target $(WINDOWS)/python/Lib/site-packages --platform win_amd64 --python-version 3.13 \
		--only-binary :all: --no-compile $(WHEEL_5.2) $(LIBRARIES)
	echo "import _winapi; vars(_winapi).pop('CopyFile2', None)" >$(WINDOWS)/python/Lib/site-packages/wine.pth
	WINEPREFIX="$(abspath $(WINDOWS))/wine" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree=;mshtml=" wine winecfg -v win10
	@touch $@

# The stubs cannot share an environment with the real bpy. The link gives mypy the package under its own name.
$(LINT)/.tools: Makefile
	@$(call venv,$(LINT),3.13 3.11)
	$(LINT)/bin/python $(PIP) $(LINT_TOOLS)
	@mkdir -p $(LINT)/root && ln -sfn ../.. $(LINT)/root/blendspace
	@touch $@
