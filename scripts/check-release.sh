#!/bin/sh
# Installs the committed slipway outside the checkout, and runs the demo with the Node that is on the PATH.
# Usage: npm run release:check [-- pack|git|archive...]
set -eu
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
. "$root/scripts/setup.sh"

check_node
need_lab
install_missing
[ $# -gt 0 ] || set -- pack git archive
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone -q "$root" "$work/clone"

for way in "$@"; do
  mkdir "$work/$way"
  cd "$work/$way"
  program=node_modules/.bin/slipway
  case $way in
    pack)
      (cd ../clone && npm ci --ignore-scripts --no-audit --no-fund && npm pack --silent --pack-destination ../pack) >&2
      npm install --prefix . --no-audit --no-fund ./slipway-*.tgz >&2
      ;;
    git) npm install --prefix . --no-audit --no-fund "git+file://$work/clone" >&2 ;;
    archive)
      tar -xzf "$(sh ../clone/scripts/release.sh)" --strip-components=1
      program=./slipway
      ;;
    *) fail "Unknown argument: $way" 'Name any of pack, git and archive.' ;;
  esac
  "$program" demo --topology single --dir cluster --yes --plain >demo.log 2>&1 ||
    { tail -n 40 demo.log >&2; fail "The demo failed from $way." 'Its last lines are above.'; }
  echo "$way: the demo passed on Node $(node --version)"
done
