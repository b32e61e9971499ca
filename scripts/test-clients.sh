#!/usr/bin/env bash
# Installs real Python clients into .cache/clients, unless they are there already, and runs
# tests/clients on them. Usage: test-clients.sh BUILD_FOLDER light|all [UNITTEST_OPTION]...
# TEST_WHEELS_PYTHON, TEST_TORCH_PYTHON, TEST_CUPY_PYTHON and TEST_PYCUDA_PYTHON name interpreters
# to use in place of those that it would install.
set -euo pipefail

build=$(realpath "$1")
scope=$2
shift 2
cd "$(dirname "$0")/.."
environments=$PWD/.cache/clients
mkdir -p "$environments"

fail() {
    echo "$*" >&2
    exit 2
}

install_wheels() {
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "The pinned clients need Python 3.11 or later as python3."
    python3 -m venv "$1"
    "$1/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile \
        --only-binary :all: --requirement scripts/requirements/clients.txt
}

# Without a driver, conda would choose builds for the CPU.
install_conda() {
    local folder=$1 cuda=$2 tool
    shift 2
    tool=$(command -v micromamba || command -v mamba || command -v conda) ||
        fail "Only conda-forge's PyTorch holds PTX, and installing it needs micromamba, mamba or" \
            "conda on PATH, and 15 GB. \`make test-clients-light\` needs neither."
    CONDA_OVERRIDE_CUDA=$cuda "$tool" create --quiet --yes --prefix "$folder" \
        --override-channels --channel conda-forge "$@" </dev/null
}

# provide NAME PINS INSTALLER [ARGUMENT]...
provide() {
    local variable=TEST_${1^^}_PYTHON folder=$environments/$1 pins=$2 installer=$3
    shift 3
    [[ -z ${!variable:-} ]] || return 0
    if [[ ! -f $folder/installed.txt || $(<"$folder/installed.txt") != "$pins" ]]; then
        echo "Installing clients into $folder" >&2
        rm -rf "$folder"
        "$installer" "$folder" "$@"
        echo "$pins" >"$folder/installed.txt"
    fi
    export "$variable=$folder/bin/python"
}

if [[ $scope == all ]]; then
    while read -r name cuda packages; do
        read -ra specifications <<<"$packages"
        provide "$name" "$packages" install_conda "$cuda" "${specifications[@]}"
    done < <(grep -v '^#' scripts/requirements/clients-conda.txt)
fi
provide wheels "$(<scripts/requirements/clients.txt)" install_wheels

TEST_NVCC=$(sed -n 's/^WARPGAUGE_NVCC:[A-Z]*=//p' "$build/CMakeCache.txt")
export TEST_NVCC TEST_BUILD=$build TEST_PROGRAMS=$build/programs PYTHONPATH=$PWD/tests/cli
export XDG_CACHE_HOME=$build/client-caches
cd tests/clients
python3 -B -m unittest discover --verbose "$@"
