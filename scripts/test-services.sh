#!/usr/bin/env bash
# Installs SeaweedFS into .cache/services, unless it is there already or TEST_WEED names it, and runs
# the tests that start real servers. Usage: test-services.sh BUILD_FOLDER [CTEST_OPTION]...
set -euo pipefail

build=$(realpath "$1")
shift
cd "$(dirname "$0")/.."
pin=seaweedfs=4.18
folder=$PWD/.cache/services/seaweedfs

if [[ -z ${TEST_WEED:-} && $(cat "$folder/installed.txt" 2>/dev/null) != "$pin" ]]; then
    if ! tool=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "Installing SeaweedFS needs micromamba, mamba or conda on PATH; or set TEST_WEED." >&2
        exit 2
    fi
    echo "Installing SeaweedFS into $folder" >&2
    rm -rf "$folder"
    "$tool" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge \
        "$pin" </dev/null
    echo "$pin" >"$folder/installed.txt"
fi

export TEST_WEED=${TEST_WEED:-$folder/bin/weed} TEST_SERVICES=1
ctest --test-dir "$build" --label-regex services --output-on-failure --no-tests=error "$@"
