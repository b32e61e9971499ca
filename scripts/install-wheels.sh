#!/usr/bin/env bash
# Installs the wheels of requirements/NAME.txt into .cache/NAME, unless they are there already, and
# prints that folder. Usage: install-wheels.sh NAME
set -euo pipefail

scripts=$(dirname "$(realpath "$0")")
cache=$(dirname "$scripts")/.cache
requirements=$scripts/requirements/$1.txt
folder=$cache/$1

if ! cmp --silent "$requirements" "$folder/installed.txt"; then
    echo "Installing the wheels of $requirements into $folder" >&2
    rm -rf "$folder"
    "$scripts/pip.sh" install --no-compile --target "$folder" --requirement "$requirements" >&2
    cp "$requirements" "$folder/installed.txt"
fi
echo "$folder"
