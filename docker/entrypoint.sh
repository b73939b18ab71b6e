#!/usr/bin/env bash
set -e
# shellcheck source=/dev/null
source /motorium/install/setup.bash
exec "$@"
