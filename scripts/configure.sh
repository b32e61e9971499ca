#!/usr/bin/env bash
# Configures a build folder with the CUDA tools that it needs, unless that is done already.
# Usage: configure.sh FOLDER [CMAKE_OPTION]...
set -euo pipefail

scripts=$(dirname "$(realpath "$0")")
folder=$1
shift

nvcc=${NVCC:-$("$scripts/find-nvcc.sh")}
options=("-DWARPGAUGE_NVCC=$nvcc" "$@")
if [[ ${INSTALL:-yes} != no ]] && wheels=$("$scripts/install-wheels.sh" cuda12-headers); then
    options+=("-DWARPGAUGE_CUDA12_INCLUDE=$wheels/nvidia/cuda_runtime/include")
else
    echo "Without the CUDA 12 headers, only programs of this toolkit's major version will run." >&2
fi
if [[ ${INSTALL:-yes} != no ]] && headers=$("$scripts/install-library-headers.sh" "$nvcc"); then
    options+=("-DWARPGAUGE_LIBRARY_INCLUDE=$headers")
fi

stamp=$folder/configured-with.txt
if [[ ! -f $folder/build.ninja || ! -f $stamp || $(<"$stamp") != "${options[*]}" ]]; then
    cmake -S "$(dirname "$scripts")" -B "$folder" -G Ninja "${options[@]}"
    echo "${options[*]}" >"$stamp"
fi
