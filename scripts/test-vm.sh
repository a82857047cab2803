#!/bin/sh
# From a fresh clone: the tests that need a kernel of their own, in QEMU. docs/vm.md says more.
# --yes installs missing system packages without asking. Other arguments choose test files.
set -eu
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
. "$root/scripts/setup.sh"
cd "$root"

for argument in "$@"; do
  shift
  case $argument in --yes | -y) ;; *) set -- "$@" "$argument" ;; esac
done

check_node
[ "$(uname -m)" = x86_64 ] || fail 'The guest is amd64, and is built on this machine.' 'Run this on amd64.'
has micromamba ||
  fail 'micromamba is not on the PATH, and the guests take Kubernetes from the `packages` source.' \
    'Install micromamba. docs/artifacts.md says what for.'
need_lab
need qemu-system-x86 qemu-system-x86_64
need qemu-utils qemu-img
need e2fsprogs mke2fs
need openssh-client ssh
install_missing
install_modules
build
export SLIPWAY_TEST_BUILT=1

keep_sudo "Building the guests' disks needs sudo. QEMU itself runs as you."
node_modules/.bin/vitest run --project vm --reporter verbose "$@"
