#!/usr/bin/env bash
# Puts the headers of requirements/library-headers.txt that NVCC does not find into a folder of
# .cache, and prints that folder. conda-forge has them alone, in under 1 MB. Without micromamba they
# come from NVIDIA's wheels, of 1.4 GB in all, of which only the headers are kept.
# Usage: install-library-headers.sh NVCC
set -euo pipefail

nvcc=$1
scripts=$(dirname "$(realpath "$0")")
cache=$(dirname "$scripts")/.cache
folder=$cache/library-headers
work=$cache/library-packages
mkdir -p "$folder"

packages=()
wheels=()
while read -r header package wheel; do
    if [[ $header != "#" && ! -f $folder/$header ]] &&
        ! "$nvcc" -E -x c -include "$header" /dev/null &>/dev/null; then
        packages+=("$package")
        wheels+=("$wheel")
    fi
done <"$scripts/requirements/library-headers.txt"

from_conda() {
    command -v micromamba >/dev/null &&
        micromamba create --quiet --yes --no-deps --prefix "$work" --override-channels \
            --channel conda-forge "${packages[@]}"
}

from_wheels() {
    "$scripts/pip.sh" download --no-cache-dir --no-deps --dest "$work" "${wheels[@]}"
    python3 - "$work" <<'PYTHON'
import pathlib, sys, zipfile
for path in pathlib.Path(sys.argv[1]).glob("*.whl"):
    with zipfile.ZipFile(path) as wheel:
        wheel.extractall(path.parent, [name for name in wheel.namelist() if name.endswith(".h")])
PYTHON
}

if ((${#packages[@]})); then
    echo "Installing the headers of ${wheels[*]%%==*} into $folder" >&2
    trap 'rm -rf "$work"' EXIT
    rm -rf "$work"
    { from_conda || from_wheels; } >&2
    find "$work" -path '*/include/*.h' -exec cp -t "$folder" {} +
fi
echo "$folder"
