#!/usr/bin/env bash
# Installs whatever is missing for one purpose, on Debian or Ubuntu, and says what and why.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
  echo "setup: $*" >&2
  exit 1
}

missing=()
reasons=()

# need REASON PACKAGE...
need() {
  local reason=$1 package absent=()
  shift
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || absent+=("$package")
  done
  ((${#absent[@]})) || return 0
  missing+=("${absent[@]}")
  reasons+=("${absent[*]}: $reason")
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_system_packages() {
  ((${#missing[@]})) || return 0
  echo "setup: installing with apt-get, which can take a few minutes:"
  printf '  %s\n' "${reasons[@]}"
  ((EUID == 0)) || command -v sudo >/dev/null || fail "there is no sudo. As root, run: apt-get install ${missing[*]}"
  # One unreachable source fails the update, though the others may have all that we need.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null ||
    fail "apt-get could not install the packages above. Debian 12 has them all; on Ubuntu, enable 'universe'."
}

# install_from_conda FOLDER PACKAGE...
install_from_conda() {
  local folder=$1 conda
  shift
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    fail "that takes micromamba, mamba or conda. Put one of them on PATH, then run this again."
  # With --quiet, micromamba hides its errors too.
  "$conda" create --yes --prefix "$PWD/$folder" --override-channels --channel conda-forge "$@" >/dev/null ||
    fail "$conda could not install $*."
}

install_nodes() {
  local version
  for version in 20 22 24; do
    [[ -x build/node-$version/bin/node ]] && continue
    echo "setup: installing Node $version from conda-forge into build/node-$version"
    install_from_conda "build/node-$version" "nodejs=$version"
  done
}

install_newer_rocm() {
  [[ -e build/rocm/lib/libamdhip64.so.6 && -e build/rocm/lib/amdgcn/bitcode/ocml.bc ]] && return 0
  local packages=(rocm-device-libs=6.4.3 hip-runtime-amd=6.3.3)
  echo "setup: installing from conda-forge into build/rocm:"
  echo "  ${packages[*]}: the HIP runtime and device libraries for gfx942, gfx1100 and gfx1201"
  install_from_conda build/rocm "${packages[@]}"
}

install_python_tools() {
  [[ -x build/python-tools/bin/ruff && -x build/python-tools/bin/mypy ]] && return 0
  local packages=(ruff=0.16 mypy=2.3)
  echo "setup: installing from conda-forge into build/python-tools:"
  echo "  ${packages[*]}: the linter and the type checker for the Python that runs in gdb and beside Triton"
  install_from_conda build/python-tools "${packages[@]}"
}

install_triton() {
  [[ -x build/triton/bin/pytest ]] && return 0
  local packages=(python=3.13 triton=3.6.0 'pytorch=*=cpu*' numpy pytest)
  echo "setup: installing from conda-forge into build/triton, which takes 2.7 GB of disk:"
  echo "  ${packages[*]}: Triton, and a PyTorch that knows no GPU"
  install_from_conda build/triton "${packages[@]}"
}

# install_node_packages FOLDER WHAT
install_node_packages() {
  npm ls --prefix "$1" --include=dev >/dev/null 2>&1 && return 0
  echo "setup: installing $2 with npm ci"
  npm ci --prefix "$1" --include=dev --ignore-scripts --no-audit --no-fund
}

purpose=${1:-}
[[ $purpose =~ ^(quick|demo|test|libraries|bench|install)$ ]] || fail "usage: scripts/setup.sh quick|demo|test|libraries|bench|install"
[[ $(uname -sm) == 'Linux x86_64' ]] || fail "wavebreak runs only on x86-64 Linux, and this is $(uname -sm)."
if [[ $purpose == quick ]]; then
  install_node_packages . "wavebreak's own dependencies"
  exit
fi
command -v apt-get >/dev/null || fail "this script knows only apt-get. Install HIP, gdb and a C compiler, then run 'npm ci && npm run build'."

need "AMD's compiler, HIP runtime and device libraries" hipcc libamdhip64-dev rocm-device-libs
need "builds the library that stands in for the GPU's driver" gcc libc6-dev
need "debugs the host's threads" gdb
if [[ $purpose != demo ]]; then
  need "compiles kernels for gfx906, gfx90a and gfx1030" clang-15 llvm-15 lld-15
  need "compiles kernels for gfx942, gfx1100 and gfx1201" clang-19 llvm-19 lld-19 clang-tools-19
fi
if [[ $purpose == test ]]; then
  need "the reference for decoding, disassembly and DWARF" llvm-22
  need "the latest compiler, whose debug info differs" clang-22 lld-22 clang-tools-22
  need "a second user of the GPU, beside HIP: OpenMP offload" libomp-19-dev
  need "std::mdspan, whose elements the debugger shows" libc++-19-dev
  need "the browser in which the lane view is tested" chromium-headless-shell fonts-dejavu-core
  need "genhtml, which reads the line coverage of kernels" lcov
  need "ctest, which starts several users of the GPU at once" cmake
  need "OpenCL's loader, which chooses among the platforms" ocl-icd-opencl-dev
fi
if [[ $purpose == test || $purpose == libraries ]]; then
  need "AMD's own device code, which the tests run" librocprim-dev librocrand-dev
fi
if [[ $purpose == libraries ]]; then
  need "more of it, which takes 1.3 GB of disk" librocsparse-dev
fi
if [[ $purpose == bench ]]; then
  need "the OpenCL implementations that wavebreak is compared with" pocl-opencl-icd oclgrind ocl-icd-libopencl1
fi

# This comes first, so that a lack of conda is known before apt-get's long download.
[[ $purpose == demo ]] || install_newer_rocm
[[ $purpose != test ]] || install_python_tools
[[ ! $purpose =~ ^(test|bench)$ ]] || install_triton
[[ $purpose != install ]] || install_nodes
install_system_packages
install_node_packages . "wavebreak's own dependencies"
if [[ $purpose == test ]]; then
  install_node_packages test/editors/clients "cdt-gdb-adapter, which the tests use as a client of GDB/MI,"
  install_node_packages editors/vscode "vsce, which packs the VS Code extension,"
fi
