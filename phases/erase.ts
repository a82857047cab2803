import { BRIDGE_DEVICE, OVERLAY_DEVICE } from '../src/cluster/model.ts';
import { stretched } from '../src/engine/patience.ts';
import type { Facts } from '../src/host/facts.ts';
import type { Caller, Machine } from '../src/host/machine.ts';
import {
  ETC,
  ETCD_DATA,
  ETCD_ETC,
  KUBELET,
  KUBERNETES,
  LIB,
  LOCAL_VOLUMES,
  MARKER,
  NFS_VOLUMES,
  REGISTRY_DATA,
  STATE,
  UNDO,
  UNITS,
} from '../src/host/paths.ts';
import { sh } from '../src/host/script.ts';
import { ASIDE, runtimeOf } from './prep/containerd.ts';
import { OWN_PULLING_FILES } from './prep/registries.ts';
import { SYSTEM_FILES } from './prep/system.ts';

const OWN_UNITS = [
  'slipway-approver.timer',
  'slipway-approver.service',
  'slipway-network.service',
  'slipway-api-proxy.service',
  'slipway-balancer.service',
  'slipway-nfs.service',
];
const DEVICES = [
  BRIDGE_DEVICE,
  OVERLAY_DEVICE,
  'flannel.1',
  'vxlan.calico',
  'cilium_host',
  'cilium_vxlan',
  'kube-ipvs0',
];
const PROGRAMS = ['kubeadm', 'kubelet', 'kubectl', 'etcd', 'etcdctl', 'etcdutl'].map(
  (name) => `/usr/local/bin/${name}`,
);
const RUNTIME = ['bin/containerd', 'bin/containerd-shim-runc-v2', 'bin/ctr', 'sbin/runc'].map(
  (name) => `/usr/local/${name}`,
);
const PLUGINS = ['bridge', 'host-local', 'portmap', 'loopback'].map((name) => `/opt/cni/bin/${name}`);

/**
 * Takes Kubernetes off a host: slipway's, or with --wipe one that kubeadm made. It can be run again at any
 * point, since the marker goes last. OS packages stay, and so do the swap, SELinux and clock settings.
 */
export function erase(machine: Machine, caller: Caller, facts: Facts): Promise<void> {
  const { unit, root, state, config, place, socket } = runtimeOf(facts);
  const folders = [KUBELET, ETCD_DATA, '/var/lib/cni', '/var/log/pods', '/var/log/containers'];
  folders.push(LOCAL_VOLUMES, NFS_VOLUMES, REGISTRY_DATA);
  const script = sh`
    ours() { grep -qs 'Written by slipway' "${UNITS}/$1"; }
    stop() { if systemctl cat "$1" >/dev/null 2>&1; then systemctl -q disable --now "$1"; fi; }
    for unit in ${OWN_UNITS} kubelet.service etcd.service; do stop "$unit"; done

    # Every pod is in this cgroup, whichever runtime started it.
    systemctl kill -s KILL kubepods.slice 2>/dev/null || true
    for socket in ${socket} /run/containerd/containerd.sock; do
      ctr=$(command -v ${place('/usr/local/bin/ctr')} || command -v ctr) || continue
      [ -S "$socket" ] || continue
      set -- "$ctr" --connect-timeout ${`${stretched(2)}s`} -a "$socket" -n k8s.io
      "$@" tasks ls -q | xargs -r "$@" tasks rm -f >/dev/null 2>&1 || true
      "$@" containers ls -q | xargs -r "$@" containers rm >/dev/null 2>&1 || true
    done
    folders=${folders.join(' ')}
    if ours ${unit}.service; then
      stop ${unit}.service
      systemctl kill -s KILL ${unit}.service 2>/dev/null || true
      folders="$folders "${`${root} ${state}`}
      rm -f ${config} ${RUNTIME.map(place)}
    fi
    systemctl stop kubepods.slice 2>/dev/null || true

    for folder in $folders /run/netns; do
      pattern="^$folder/"
      [ "$folder" != /run/netns ] || pattern=^/run/netns/cni-
      mounted() { cut -d ' ' -f 2 /proc/mounts | grep "$pattern" | sort -r; }
      # With its NFS server gone, a volume is detached at once, but umount goes on waiting for the server.
      mounted | while read -r mount; do timeout -s KILL ${stretched(10)} umount -l "$(printf %b "$mount")" || true; done
      # Deleting through a mount would delete a volume's data.
      [ -z "$(mounted)" ] || { echo "cannot unmount $(mounted)" >&2; exit 1; }
    done
    rm -f /run/netns/cni-*
    for folder in $folders; do
      [ ! -d "$folder" ] || find "$folder/" -xdev -mindepth 1 ! -name lost+found -delete
      rmdir "$folder" 2>/dev/null || true
    done

    for device in ${DEVICES}; do ip link del "$device" 2>/dev/null || true; done
    for tool in iptables iptables-legacy ip6tables ip6tables-legacy; do
      rules=$("$tool-save" 2>/dev/null) || continue
      echo "$rules" | grep -Eq 'KUBE-|CNI-|SLIPWAY-' || continue
      echo "$rules" | grep -Ev 'KUBE-|CNI-|SLIPWAY-' | "$tool-restore"
    done
    [ ! -f ${UNDO} ] || sh ${UNDO} || true

    for unit in ${OWN_UNITS} kubelet.service etcd.service ${unit}.service; do
      if ours "$unit"; then rm -f "${UNITS}/$unit"; fi
    done
    ${OWN_PULLING_FILES} | while read -r file; do rm "$file"; rmdir "\${file%/*}" 2>/dev/null || true; done
    # Another installer's drop-in would override the kubelet's command line.
    rm -rf ${UNITS}/kubelet.service.d
    rm -f /usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf
    systemctl daemon-reload
    systemctl reset-failed
    [ ! -f ${MARKER} ] || rm -f ${PROGRAMS} ${PLUGINS}
    rm -rf ${[KUBERNETES, ETCD_ETC, '/etc/cni/net.d', LIB, STATE, ASIDE, ...Object.values(SYSTEM_FILES)]}
    rm -rf ${ETC}`;
  return machine.run(caller, script, { timeoutMs: 300_000 });
}
