#!/usr/bin/env bash
# usage: fuzz.sh BUILD_FOLDER SECONDS [TARGET...]
# Runs libFuzzer on each parser in turn, by default all, for SECONDS each. The folder holds a build
# of the preset `address`. Corpora, logs and findings stay in BUILD_FOLDER/fuzz/TARGET.
set -euo pipefail

if [[ $# -lt 2 || ! $2 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: fuzz.sh BUILD_FOLDER SECONDS [TARGET...]" >&2
  exit 2
fi
build=$1 seconds=$2 fuzzer=$1/tests/fuzzer
shift 2
if [[ ! -x $fuzzer ]]; then
  echo "there is no $fuzzer: build the target \`fuzzer\` with the preset \`address\`" >&2
  exit 2
fi
[[ $# -gt 0 ]] || mapfile -t targets < <("$fuzzer")
export REEL_NUM_THREADS=1 UBSAN_OPTIONS=print_stacktrace=1

status=0
for target in "$@" "${targets[@]}"; do
  "$fuzzer" | grep -qxF -- "$target" || { echo "the targets are: $("$fuzzer" | xargs)" >&2; exit 2; }
  folder=$build/fuzz/$target
  mkdir -p "$folder/corpus"
  # With this much code, the entropic schedule would spend most of the time on its own counts.
  if "$fuzzer" --target="$target" --seeds="$folder/corpus" "$folder/corpus" -artifact_prefix="$folder/" \
    -max_total_time="$seconds" -max_len=8192 -timeout=10 -rss_limit_mb=2048 -malloc_limit_mb=512 \
    -entropic=0 -print_funcs=0 -print_final_stats=1 >"$folder/log" 2>&1; then
    echo "$target: no finding in $(sed -n 's/^stat::number_of_executed_units: *//p' "$folder/log") executions"
  else
    status=1
    grep -v '^#[0-9]' "$folder/log" | tail -n 80 >&2
    echo "$target: a finding; \`$fuzzer --target=$target FILE\` repeats it"
  fi
done
exit $status
