#!/usr/bin/env bash
# wire.sh FOLDER: an answer with details, news, a finding, an entry and a row.
set -euo pipefail
{
    printf '\1\6\1\1\0\1\2{}' && printf '\1\7\1\0' && printf '\1\2{}\2BC'
    printf '\1\3\0\0' && printf '\1a\0\0%s\5\0\0\1\1' 0123456789abcdef && printf '\5\3\1\106\1\103'
} >"$1/answer"
