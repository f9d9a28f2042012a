#!/usr/bin/env bash
# Install the committed limner as a stranger would, from a wheel and from a git URL. Needs Linux.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# It must fail with one line, which says what to install.
needs() {
  local extra=$1 message
  shift
  if message=$(limner "$@" 2>&1); then
    echo "limner $* worked without the $extra extra" && exit 1
  fi
  echo "$message"
  [[ $message == *"pip install \".[$extra]\"" && $(wc -l <<<"$message") == 1 ]]
}

python3 -m pip wheel --quiet --no-deps --wheel-dir wheels "git+file://$project"
for source in wheels/*.whl "git+file://$project"; do
  rm -rf environment demo
  python3 -m venv environment
  environment/bin/pip install --quiet "$source"
  unshare --net --map-root-user environment/bin/limner demo -o demo
done

PATH=$scratch/environment/bin:$PATH
mkdir labelled
cp environment/lib/*/site-packages/limner/samples/*.jpg labelled
limner detect labelled --format pts -o labelled
picture=labelled/renoir.jpg
needs studio studio --no-browser
needs ray detect labelled --engine ray
needs neural stylize $picture --texture $picture --method gatys -o out.png
needs neural signature labelled --vgg -o out.csv
needs neural augment labelled --styles labelled -o copies
needs train train finetune labelled -o out.onnx
needs train train networks labelled -o run
needs train train ablation labelled -o run
echo "Both installs work."
