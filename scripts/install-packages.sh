#!/usr/bin/env bash
# Installs the missing Debian packages for some of the purposes in debian-packages.txt.
set -euo pipefail

mapfile -t missing < <("$(dirname "$0")/missing-packages.sh" "$@")
((${#missing[@]})) || exit 0

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming that it has the likes of: ${missing[*]}" >&2
    exit 0
fi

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
