#!/usr/bin/env bash
# Runs a command in a copy of this checkout, on a fresh Debian 12 that has only make: no compiler,
# no Python and no CUDA. It takes the host's mirror, certificates and settings for pip. Needs root.
# Usage: bare-debian.sh FOLDER [--carry FILE]... -- COMMAND...
# FOLDER/base is made once, and FOLDER/root for each call. What is carried is put in /carried.
set -euo pipefail

folder=$(realpath --canonicalize-missing "$1")
base=$folder/base
root=$folder/root
shift
carried=()
while [[ $1 == --carry ]]; do
    carried+=("$(realpath "$2")")
    shift 2
done
shift
cd "$(dirname "$0")/.."

if ((EUID != 0)); then
    echo "debootstrap and chroot need root." >&2
    exit 2
fi

if [[ ! -d $base ]]; then
    scripts/install-packages.sh bare
    mkdir -p "$folder"
    rm -rf --one-file-system "$base.new"
    # shellcheck disable=SC2016 # apt's own variable
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
    debootstrap --variant=minbase --include=make,ca-certificates bookworm "$base.new" ${mirror:+"$mirror"}
    mv "$base.new" "$base"
fi

rm -rf --one-file-system "$root"
cp -a "$base" "$root"
for setting in /etc/hosts /etc/resolv.conf /etc/pip.conf /usr/local/share/ca-certificates; do
    [[ ! -e $setting ]] || cp -rL --parents "$setting" "$root"
done
mkdir "$root/warpgauge" "$root/carried"
((${#carried[@]} == 0)) || cp -r "${carried[@]}" "$root/carried"
git ls-files -z --cached --others --exclude-standard |
    tar --create --null --ignore-failed-read --files-from - | tar --extract -C "$root/warpgauge"

variables=(HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin)
for name in $(compgen -e); do
    [[ $name != PIP_* && ${name,,} != *_proxy ]] || variables+=("$name=${!name}")
done

# In namespaces of its own, so that no mount and no process outlives it.
# shellcheck disable=SC2016 # expanded inside
exec unshare --mount --pid --fork --kill-child sh -ec '
    mount --rbind "$0" "$0"
    mount -t proc proc "$0/proc"
    mount --rbind /dev "$0/dev"
    chroot "$0" update-ca-certificates >/dev/null
    chroot "$0" env -i -C /warpgauge "$@"' "$root" "${variables[@]}" "$@"
