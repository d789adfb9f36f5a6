#!/usr/bin/env bash
# usage: run.sh PYTHON SITE_PACKAGES PYTEST_ARGUMENT...
# Runs pytest on the package in that folder, and leaves nothing among the sources.
set -euo pipefail
export PYTHONPATH=$2 PYTHONDONTWRITEBYTECODE=1
if ! "$1" -c 'import importlib.util as u; exit(u.find_spec("pytest") is None)'; then
  echo "skipped: $1 has no pytest"
  exit 77
fi
exec "$1" -m pytest -q -rs -p no:cacheprovider "${@:3}"
