#!/bin/sh
# From a fresh clone to the benchmark. Arguments go to bench/install/main.ts.
set -eu
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
. "$root/scripts/setup.sh"
cd "$root"

check_node
need_lab
need openssh-client ssh
need ansible-core ansible-playbook
install_missing
install_modules
build
exec node_modules/.bin/tsx bench/install/main.ts "$@"
