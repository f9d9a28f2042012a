#!/usr/bin/env bash
# Check that `pip install .` compiles nothing on any supported platform. Needs uv.
#
# Like pip, uv is left to take the newest releases, wheel or not. Then each must have a wheel.
set -euo pipefail
cd "$(dirname "$0")/.."

check() {
  local platform=$1 macos=$2 extras=$3 python chosen
  shift 3
  for python in "$@"; do
    echo "$platform ${macos#-} Python $python [$extras]"
    local resolve=(env "MACOSX_DEPLOYMENT_TARGET=${macos/-/13.0}" uv pip compile --quiet --no-annotate
      --no-header --python-platform "$platform" --python-version "$python")
    chosen=$("${resolve[@]}" pyproject.toml --extra "$extras")
    # These two are pure Python, and published only as source. libvips comes in pyvips-binary.
    grep -Ev '^(pyvips|menpo)==' <<<"$chosen" |
      "${resolve[@]}" --no-deps --only-binary :all: - >/dev/null
  done
}

check x86_64-apple-darwin 13.0 studio 3.11 3.12 3.13
check aarch64-apple-darwin 13.0 studio 3.11 3.12 3.13
check aarch64-apple-darwin 14.0 test 3.11 3.12 3.13 3.14
check aarch64-apple-darwin 15.0 test 3.11 3.14
check x86_64-pc-windows-msvc - test 3.11 3.12 3.13 3.14
check x86_64-manylinux_2_28 - test 3.11 3.12 3.13 3.14
check aarch64-manylinux_2_28 - test 3.11 3.14
echo "Every platform gets wheels."
