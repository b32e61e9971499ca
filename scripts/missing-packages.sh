#!/usr/bin/env bash
# Prints the packages that debian-packages.txt lists for these purposes and that are not installed.
# Usage: missing-packages.sh PURPOSE...
set -euo pipefail

while read -r purpose packages; do
    [[ " $* " == *" $purpose "* ]] || continue
    for package in $packages; do
        state=$(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null || true)
        [[ " $state" == *" installed "* ]] || echo "$package"
    done
done <"$(dirname "$0")/debian-packages.txt"
