# Gazebo takes 3 GB, so it has an environment of its own, and `make demo` does without it.
SHELL := bash
SOURCES := .python-version pyproject.toml $(shell find scripts src config launch urdf -type f -not -path '*/__pycache__/*')
HAS_GAZEBO := $(shell type -P micromamba conda $(if $(ROS_DISTRO),gz))
TEST_ENV := $(if $(HAS_GAZEBO),.venv-gazebo,.venv)
PYTHON := $(firstword $(shell type -P python$(file < .python-version) python3))
GUI := $(if $(DISPLAY)$(WAYLAND_DISPLAY),--gui)

.PHONY: demo gazebo test test-unit test-setup lint setup video

demo: .venv/setup.bash
	source $< && motorium demo

gazebo: .venv-gazebo/setup.bash
	source $< && motorium demo --body gazebo $(GUI)

test: test-setup video
	source $(TEST_ENV)/setup.bash && \
	  OMP_NUM_THREADS=1 python -m pytest --numprocesses 3 --dist worksteal

# Needs neither ROS nor Gazebo, so it has a plain environment of its own.
test-unit: .venv-unit/ready
	OMP_NUM_THREADS=1 .venv-unit/bin/python -m pytest --numprocesses auto --dist worksteal \
	  --ignore tests/ros -m "not (ros or gazebo or browser or video or real_data or slow)"

lint: test-setup
	source $(TEST_ENV)/setup.bash && ruff check . && ruff format --check . && mypy

setup: .venv/setup.bash

test-setup: $(TEST_ENV)/setup.bash $(TEST_ENV)/test-tools

video: .venv-video/ready

.venv-video/ready: scripts/setup-video.sh scripts/requirements-video.txt
	scripts/setup-video.sh .venv-video
	touch $@

.venv-unit/ready: .python-version pyproject.toml scripts/requirements-test.txt
	$(PYTHON) -m venv .venv-unit
	.venv-unit/bin/python -m pip install --quiet --editable . --requirement scripts/requirements-test.txt
	touch .venv-unit/COLCON_IGNORE $@

.venv/setup.bash: $(SOURCES)
	scripts/setup.sh .venv

.venv-gazebo/setup.bash: $(SOURCES)
	scripts/setup.sh .venv-gazebo gazebo

%/test-tools: scripts/requirements-test.txt | %/setup.bash
	$*/bin/python -m pip install --quiet --requirement $<
	touch $@
