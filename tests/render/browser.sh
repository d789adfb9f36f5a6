#!/usr/bin/env bash
# Opens HTML reports in a browser, and uses them as a reader would.
#   browser.sh chromium|firefox-esr BIN_DIR [SCRIPT_IN_BROWSER_FOLDER]
set -euo pipefail
bin=$(realpath "$2")
here=$(cd "$(dirname "$0")" && pwd)
if ! browser=$(command -v "$1"); then
  echo "skipped: there is no $1"
  exit 77
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
if ! npm install --silent --ignore-scripts --prefix . puppeteer-core@24.43.1; then
  echo "skipped: npm cannot install puppeteer-core"
  exit 77
fi
cp "$here"/browser/*.mjs .
PATH=$bin:$PATH BROWSER_PATH=$browser node "${3:-all.mjs}"
