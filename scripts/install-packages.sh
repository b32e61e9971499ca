#!/usr/bin/env bash
# Installs the missing Debian packages for one of the purposes in debian-packages.txt.
set -euo pipefail

wanted=()
while read -r purpose packages; do
    if [[ $purpose == "$1" ]]; then
        read -ra more <<<"$packages"
        wanted+=("${more[@]}")
    fi
done <"$(dirname "$0")/debian-packages.txt"

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming that it has the likes of: ${wanted[*]}" >&2
    exit 0
fi

missing=()
for package in "${wanted[@]}"; do
    state=$(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null || true)
    [[ " $state" == *" installed "* ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

echo "Installing ${missing[*]}" >&2
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
((EUID == 0)) || apt=(sudo "${apt[@]}")
# One unreachable source fails the update, but need not fail the installation.
"${apt[@]}" update || true
if ! "${apt[@]}" install --yes --no-install-recommends "${missing[@]}"; then
    echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
    echo "If they are here in another form, run make with INSTALL=no." >&2
    exit 1
fi
