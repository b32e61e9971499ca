#!/usr/bin/env bash
# Uses an installed Warpgauge as a new user would. Usage: use.sh PREFIX TRANSPOSE_PROGRAM
set -euo pipefail

prefix=$1
PATH=$prefix/bin:$PATH
cd "$(mktemp --directory)"
trap 'rm -rf "$PWD"' EXIT
trap 'echo "$0: line $LINENO failed" >&2' ERR
[[ $(command -v warpgauge) == "$prefix/bin/warpgauge" ]]

warpgauge doctor "$2" >doctor.txt
grep -F "in $prefix/lib/warpgauge/" doctor.txt
LD_DEBUG=files LD_DEBUG_OUTPUT=loaded warpgauge run -o app.wgp --checkpoint app.wgc -- "$2"
grep -qF "calling init: $prefix/lib/warpgauge/libcuda.so.1" loaded.*
warpgauge report app.wgp -o app.html
grep -q transpose app.html
warpgauge replay app.wgc --mode count | grep "is the same"
warpgauge predict app.wgp --gpu h100 | grep transpose

# Nothing stands where the linker or the shell would find it in place of NVIDIA's.
for name in "$prefix"/lib/warpgauge/lib*.so* nvcc ptxas; do
    for folder in bin lib lib/x86_64-linux-gnu; do
        [[ ! -e $prefix/$folder/${name##*/} ]]
    done
done
for file in share/bash-completion/completions/warpgauge share/doc/warpgauge/docs/commands.md \
    lib/warpgauge/python/sitecustomize.py lib/warpgauge/record/libwarpgauge.so; do
    [[ -s $prefix/$file ]]
done
zcat --force "$prefix"/share/man/man1/warpgauge.1* | grep -x '.SS run'
