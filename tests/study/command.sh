#!/usr/bin/env bash
# `tacet study` repeats itself exactly, and refuses bad usage without leaving a file.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

study() { tacet study --quick --only mattern,faults "$@"; }
study --threads 1 --out one.html
study --threads 3 --out three.html
cmp one.html three.html
study --seed 2 --out other.html
if cmp -s <(grep -v -e --seed one.html) <(grep -v -e --seed other.html); then
  echo "the seed changed no figure" >&2
  exit 1
fi

refused() {
  local cause=$1 status=0
  shift
  tacet study "$@" 2>message || status=$?
  if ((status != 2)) || ! grep -q -e "$cause" message || [[ -e bad.html ]]; then
    echo "tacet study $*: status $status, and: $(<message)" >&2
    exit 1
  fi
}
refused 'mattern' --only matern --out bad.html
refused '--graph' --only network --out bad.html
refused 'absent.gml' --graph absent.gml --out bad.html
refused 'nowhere' --out nowhere/bad.html
refused 'links' --graph torus:1000x1000 --out bad.html
