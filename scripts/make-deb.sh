#!/usr/bin/env bash
# Writes a Debian package into BUILD_FOLDER/packages. Usage: make-deb.sh BUILD_FOLDER
set -euo pipefail
umask 022

build=$(realpath "$1")
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
root=$work/debian/warpgauge
share=$root/usr/share

cmake --install "$build" --prefix "$root/usr" --strip >/dev/null
mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
mv "$share/doc/warpgauge/LICENSE" "$share/doc/warpgauge/copyright"
gzip -9n "$share/man/man1/warpgauge.1"

# Our own libcuda is found beside what needs it, so nothing comes to depend on NVIDIA's packages.
cd "$work"
mkdir "$root/DEBIAN"
printf 'Source: warpgauge\n\nPackage: warpgauge\nArchitecture: any\n' >debian/control
mapfile -t binaries < <(find "$root" -type f \( -name '*.so*' -o -name warpgauge-replay \
    -o -path '*/bin/*' \))
depends=$(dpkg-shlibdeps --warnings=0 -O "${binaries[@]}")

version=$("$root/usr/bin/warpgauge" --version)
cat >"$root/DEBIAN/control" <<CONTROL
Package: warpgauge
Version: ${version#warpgauge }
Architecture: $(dpkg --print-architecture)
Maintainer: The Warpgauge project
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Recommends: git
Suggests: python3, rclone, slurm-client
Section: devel
Priority: optional
Description: measure CUDA performance without a GPU
 Warpgauge runs an unmodified CUDA program on a cycle-level simulated card, and
 says which kernel got slower, by how much, and why. Its stand-ins for NVIDIA's
 libraries are used only under "warpgauge run".
CONTROL
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

mkdir -p "$build/packages"
rm -f "$build"/packages/warpgauge_*.deb
dpkg-deb --root-owner-group --build "$root" "$build/packages" >/dev/null
ls "$build"/packages/warpgauge_*.deb
