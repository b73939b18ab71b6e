#!/usr/bin/env bash
# Builds an environment for MediaPipe alone, which needs an older Python and protobuf.
#
#   scripts/setup-video.sh DIRECTORY      then:  export MOTORIUM_VIDEO_PYTHON=DIRECTORY/bin/python
set -euo pipefail
env=$(realpath -m "${1:?usage: scripts/setup-video.sh DIRECTORY}")
unset PYTHONPATH
version=3.12  # The newest that this MediaPipe is built for.
conda=$(type -P micromamba conda | head -n 1 || true)
if [[ -x $env/bin/python ]]; then
  :
elif [[ $conda ]]; then
  "$conda" create --yes --quiet --prefix "$env" --override-channels --channel conda-forge \
    "python=$version" pip
else
  PYENV_VERSION=$version "python$version" -m venv "$env"
fi
touch "$env/COLCON_IGNORE"
"$env/bin/python" -m pip install --quiet --requirement "$(dirname "$0")/requirements-video.txt"
# Later releases have no model in them, and send usage metrics to Google.
"$env/bin/python" -m pip install --quiet --no-deps mediapipe==0.10.21
