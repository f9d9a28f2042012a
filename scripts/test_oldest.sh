#!/usr/bin/env bash
# Run the tests with the oldest release of each dependency that pyproject.toml allows. Needs uv.
set -euo pipefail
cd "$(dirname "$0")/.."
environment=${OLDEST:-.venv-oldest}
uv venv --quiet --allow-existing --python 3.11 "$environment"
uv pip install --quiet --python "$environment" --upgrade --resolution lowest-direct --editable ".[test]"
source "$environment/bin/activate"
pytest "$@"
