#!/usr/bin/env bash
# Runs a pip of our own, since the system's may be absent or refuse, on wheels alone.
# Usage: pip.sh install|download|wheel [ARGUMENT]...
set -euo pipefail

arguments=("$1" --quiet --disable-pip-version-check --only-binary :all: "${@:2}")
# The wheel's backend brings one along.
[[ -z ${WARPGAUGE_PYTHON_WITH_PIP:-} ]] || exec "$WARPGAUGE_PYTHON_WITH_PIP" -m pip "${arguments[@]}"

cache=$(dirname "$(dirname "$(realpath "$0")")")/.cache
version=$(python3 -c 'import sys; print(sys.executable, sys.version)')
mkdir -p "$cache"
(
    flock 9
    if [[ ! -f $cache/pip/made-by.txt || $(<"$cache/pip/made-by.txt") != "$version" ]]; then
        python3 -m venv --clear "$cache/pip" >&2
        echo "$version" >"$cache/pip/made-by.txt"
    fi
) 9>"$cache/pip.lock"
exec "$cache/pip/bin/python" -m pip "${arguments[@]}"
