/** Where slipway keeps its own things on a host. */
export const ETC = '/etc/slipway';
export const STATE = '/var/lib/slipway';
export const LIB = '/usr/local/lib/slipway';
export const RUN = '/run/slipway';
/** Names the run that last verified the node. A reboot takes it away. */
export const VERIFIED = `${RUN}/verified`;
export const MARKER = `${ETC}/cluster.json`;
export const CA_FILE = `${ETC}/ca.crt`;
export const PROXY_ENV = `${ETC}/proxy.env`;
/** Commands that take back what slipway added to a firewall. */
export const UNDO = `${STATE}/undo.sh`;
/** There from the moment a restore replaces a member's data until etcd runs on it. */
export const RESTORING = `${STATE}/restoring`;
export const UNITS = '/etc/systemd/system';
/** The operator's own. It is read before slipway's other file, which so has the last word. */
export const SYSCTLS = '/etc/sysctl.d/99-zy-slipway.conf';
/** Where `system.ntpServers` go: for chrony by the system's family, or for timesyncd. */
export const NTP_FILES = {
  debian: '/etc/chrony/conf.d/slipway.conf',
  rhel: '/etc/chrony.d/slipway.conf',
  timesyncd: '/etc/systemd/timesyncd.conf.d/slipway.conf',
};
export const TIMERS = { renew: 'slipway-renew', snapshot: 'slipway-snapshot' };
export const CSR_APPROVER = 'slipway-approver';
export const SNAPSHOTS = `${STATE}/snapshots`;
export const KEEPALIVED = 'slipway-keepalived';

export const KUBERNETES = '/etc/kubernetes';
export const PKI = `${KUBERNETES}/pki`;
export const KUBELET_CONF = `${KUBERNETES}/kubelet.conf`;
export const BOOTSTRAP_CONF = `${KUBERNETES}/bootstrap-kubelet.conf`;
export const API_MANIFEST = `${KUBERNETES}/manifests/kube-apiserver.yaml`;
export const KUBELET = '/var/lib/kubelet';
export const KUBELET_CLIENT = `${KUBELET}/pki/kubelet-client-current.pem`;
export const KUBELET_SERVING = `${KUBELET}/pki/kubelet-server-current.pem`;
export const ADMIN_CONF = `${KUBERNETES}/admin.conf`;
export const ETCD_ETC = '/etc/etcd';
export const ETCDCTL_ENV = `${ETCD_ETC}/etcdctl.env`;
export const ETCD_DATA = '/var/lib/etcd';
export const LOCAL_VOLUMES = '/var/lib/slipway-volumes';
export const NFS_VOLUMES = '/var/lib/slipway-nfs';
export const REGISTRY_DATA = '/var/lib/slipway-registry';
export const VOLUME_FOLDERS = [LOCAL_VOLUMES, NFS_VOLUMES, REGISTRY_DATA];

export const HEADER = '# Written by slipway. `slipway install` undoes changes to this file.';
