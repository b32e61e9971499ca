#!/usr/bin/env bash
# Checks action.yml and the example workflows with actionlint, from conda-forge unless PATH has it.
set -euo pipefail
cd "$(dirname "$0")/.."

version=1.7.12
folder=$PWD/.cache/actionlint-$version
PATH=$folder/bin:$PATH
if [[ $(actionlint -version 2>/dev/null) != *"$version"* ]]; then
    if ! tool=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "This needs actionlint $version, or micromamba, mamba or conda, on PATH." >&2
        exit 2
    fi
    "$tool" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge \
        "actionlint=$version" </dev/null >&2
    hash -r
fi

# In a repository that holds the action, the examples' inputs are checked against it.
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
mkdir -p "$project/.git" "$project/.github/workflows"
cp action.yml "$project"
for example in examples/ci/github-*.yml; do
    sed 's|uses: OWNER/warpgauge@.*|uses: ./|' "$example" >"$project/.github/workflows/${example##*/}"
done

# actionlint reads only workflows' steps, so the action's own are made into one.
{
    printf 'on:\n  workflow_call:\n'
    sed -n '/^inputs:/,/^$/{s/^/    /; s/^\( *\)default:.*/&\n\1type: string/; p}' action.yml
    printf 'jobs:\n  action:\n    runs-on: ubuntu-latest\n'
    sed -n '/^  steps:/,$ s/^/  /p' action.yml
} >"$project/.github/workflows/action-steps.yml"

cd "$project"
actionlint
