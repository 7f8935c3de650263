#!/usr/bin/env bash
# crash_text.sh FOLDER: the pasted crashes of the tests.
set -euo pipefail
cp "$(dirname "$0")"/../../fixtures/crashes/pasted/* "$1"
