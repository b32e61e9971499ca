#!/usr/bin/env bash
# For those who may not install packages: downloads the -dev packages that building lacks, unpacks
# them into .cache/libraries, and prints their prefix. Off Debian and Ubuntu it stays empty.
set -euo pipefail

scripts=$(dirname "$(realpath "$0")")
folder=$(dirname "$scripts")/.cache/libraries
mkdir -p "$folder/usr" "$folder/apt/lists/partial"
echo "$folder/usr"
command -v apt-get >/dev/null || exit 0

mapfile -t missing < <("$scripts/missing-packages.sh" build | grep -x '.*-dev' | grep -vx libc6-dev)
((${#missing[@]})) || exit 0

echo "Unpacking ${missing[*]} into $folder" >&2
cd "$folder/apt"
# Lists of our own, since the system's may be absent or old, and only root can renew them.
apt=(apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o Debug::NoLocking=1)
"${apt[@]}" update >&2 || true
# CMake names what is still missing.
"${apt[@]}" download "${missing[@]}" >&2 || exit 0
for package in *.deb; do
    dpkg-deb --extract "$package" "$folder"
    rm "$package"
done
# These lead to shared libraries in other packages. Without them the static ones are taken.
find "$folder/usr" -name '*.so' -type l -delete
