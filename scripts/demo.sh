#!/bin/sh
# From a fresh clone to the demo. Arguments go to `slipway demo`.
set -eu
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
. "$root/scripts/setup.sh"

check_node
case " $* " in
  *' --help '* | *' -h '*) ;;
  *)
    (need_lab && install_missing) || say 'The lab may not start here. The demo will then offer a recorded run.'
    offer_bridge_filter
    has micromamba || say 'micromamba is not on the PATH, so the lab will download upstream releases.'
    ;;
esac
install_modules
build
# npm runs us in the clone, but a relative path means where the user typed it.
cd -- "${INIT_CWD:-.}"
[ "${npm_config_yes:-}" != true ] || set -- --yes "$@"
# The cluster's keys stay out of the clone. A --dir of the user's comes later, and so wins.
exec node "$root/dist/src/cli/main.js" demo --dir "${XDG_STATE_HOME:-$HOME/.local/state}/slipway/demo" "$@"
