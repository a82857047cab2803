#!/bin/sh
# Writes one archive for a bastion that has no Node: slipway, its libraries and the Node that runs this script.
set -eu
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
. "$root/scripts/setup.sh"
cd "$root"

check_node
node=$(node -p 'fs.realpathSync(process.execPath)')
if ldd "$node" 2>/dev/null | grep -q libnode; then
  fail "$node needs libraries that a bastion would lack." 'Run this with a Node from nodejs.org. docs/first-install.md says how.'
fi
install_modules

name=$(node -p '`slipway-${require("./package.json").version}-${process.platform}-${process.arch}`')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf dist
npm pack --silent --pack-destination "$work" >/dev/null
mkdir "$work/$name"
tar -xzf "$work"/*.tgz --strip-components=1 -C "$work/$name"
cp package-lock.json "$work/$name"
# No native add-on is built, since it would tie the archive to this machine's libraries.
(cd "$work/$name" && npm ci --omit=dev --omit=optional --ignore-scripts --no-audit --no-fund >&2)

mkdir "$work/$name/runtime"
cp "$node" "$work/$name/runtime/node"
cp "${node%/bin/*}/LICENSE" "$work/$name/runtime" 2>/dev/null ||
  say "This Node has no LICENSE beside it. Add one to runtime/ before you pass the archive on."
cat >"$work/$name/slipway" <<'END'
#!/bin/sh
home=$(dirname -- "$(readlink -f -- "$0")")
# The commands that slipway prints then start with `slipway`, or with this file's path.
SLIPWAY_PROGRAM=$home/slipway exec "$home/runtime/node" "$home/dist/src/cli/main.js" "$@"
END
chmod 755 "$work/$name/slipway"
tar -czf "$name.tar.gz" --owner=0 --group=0 -C "$work" "$name"
echo "$root/$name.tar.gz"
