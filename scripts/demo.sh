#!/usr/bin/env bash
# Plays a debugging session on examples/sum.hip. Only the remarks and the commands are scripted; the answers are live.
set -euo pipefail
cd "$(dirname "$0")/.."

wavebreak() { node dist/cli/main.js "$@"; }

show_and_run() {
  echo "\$ $*"
  "$@"
}

session=()
remark() { session+=(-ex "echo \\n# $1\\n"); }
enter() { session+=(-ex "echo (wavebreak) $1\\n" -ex "$1"); }

mkdir -p build
printf '\n# An ordinary HIP program, built in the ordinary way. This machine needs no GPU to run it.\n'
HIP_PLATFORM=amd show_and_run hipcc --offload-arch=gfx906 -g -O0 examples/sum.hip -o build/sum
# The program exits with 1 because its sum is wrong. Any other failure is ours.
show_and_run wavebreak run build/sum || (($? == 1))

remark 'Each round folds the upper half of the sums onto the lower. Stop in the first round whose count is odd.'
enter 'break sum.hip:16 if left % 2 == 1'
enter 'run'
enter 'info locals'
remark 'Three sums are left in __shared__ memory, and nothing is lost yet.'
enter 'print partial[0]@left'
enter 'print partial[0] + partial[1] + partial[2]'
remark 'Which lanes will add?'
enter 'lanes i < half'
enter 'next'
enter 'next'
enter 'print partial[0]@left'
remark 'Lane 0 added partial[1], and this was the last round. Nobody adds partial[2]: left / 2 drops the odd one out.'
remark 'Add it by hand, and the answer should come right.'
enter 'set var partial[0] += partial[2]'
enter 'delete'
enter 'continue'

printf '\n$ wavebreak debug build/sum\n'
wavebreak debug --batch "${session[@]}" build/sum
printf '\n# To try it yourself: node dist/cli/main.js debug build/sum\n'
