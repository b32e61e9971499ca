#!/usr/bin/env bash
# Runs every formatter and linter, with warnings as errors. Usage: lint.sh BUILD_FOLDER
set -euo pipefail

build=$(realpath "$1")
cd "$(dirname "$0")/.."
tools=$(scripts/install-wheels.sh lint)
failed=()

files() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

check() {
    echo "lint: $1"
    "$1" || failed+=("$1")
}

c_format() {
    files '*.c' '*.h' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror
}

c_tidy() {
    files '*.c' | xargs -0 -n 16 -P "$(nproc)" clang-tidy --quiet -p "$build" \
        --extra-arg=-fno-caret-diagnostics --extra-arg=-Wno-unknown-warning-option
}

layers() {
    python3 -B scripts/check_layers.py
}

python_style() {
    "$tools/bin/ruff" check --quiet && "$tools/bin/ruff" format --check --quiet
}

python_types() {
    files '*.py' ':!tests' | PYTHONPATH=$tools xargs -0 python3 -m mypy --no-error-summary
}

shell_scripts() {
    files '*.sh' '*.bash' .ci/run | xargs -0 shellcheck
}

actions() {
    scripts/lint-actions.sh
}

# Debian's modules are where another build of node does not look, and its eslint needs to be given
# the newer of its two parsers.
javascript_style() {
    NODE_PATH=/usr/share/nodejs eslint --parser /usr/share/nodejs/espree --format unix src/report/web
}

javascript_types() {
    tsc --project src/report/web
}

check c_format
check layers
check python_style
check python_types
check shell_scripts
check actions
check javascript_style
check javascript_types
check c_tidy
if ((${#failed[@]})); then
    echo "lint failed: ${failed[*]}" >&2
    exit 1
fi
