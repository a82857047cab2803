/** The units and files that a host needs for its roles. */
import {
  ADMIN_CONF,
  CA_FILE,
  CSR_APPROVER,
  ETC,
  ETCD_ETC,
  KEEPALIVED,
  KUBELET,
  KUBELET_CLIENT,
  KUBELET_CONF,
  KUBERNETES,
  LIB,
  PKI,
  UNITS,
} from '../../../../src/access/host/paths.ts';
import { runtimeOf } from '../../../../src/access/host/runtime.ts';
import { has, type Host, type Model } from '../../../../src/spec/model.ts';
import { KEEPALIVED_CONF } from '../../../install/lb/virtual-ip.ts';
import { ENCRYPTION } from '../../../install/master/kubeadm.ts';
import { MANIFESTS } from '../../../install/master/preview.ts';
import { when } from '../../../phase.ts';

export interface Part {
  name: string;
  unit?: string;
  /** The cluster runs on without it, for a time. */
  spare?: true;
  programs?: string[];
  files?: string[];
}

const pair = (path: string) => [`${path}.crt`, `${path}.key`];
const service = (unit: string, programs: string[], ...files: string[]): Part => ({
  name: unit,
  unit,
  programs,
  files: [`${UNITS}/${unit}.service`, ...files],
});
const haproxy = (unit: string) => service(unit, ['/usr/sbin/haproxy'], `${ETC}/${unit}.cfg`, CA_FILE);

export function ownParts(model: Model, host: Host, otherContainerd: boolean): Part[] {
  const { unit, place, config } = runtimeOf({ otherContainerd });
  const runtime = ['bin/containerd', 'bin/containerd-shim-runc-v2', 'sbin/runc'];
  const plugins = ['loopback', ...when(!model.podNetwork, () => ['bridge', 'host-local', 'portmap'])];
  const leaves = ['apiserver', 'apiserver-kubelet-client', 'apiserver-etcd-client', 'front-proxy-client'];
  const etcd = [`${ETCD_ETC}/etcd.env`, `${ETCD_ETC}/pki/ca.crt`, ...pair(`${ETCD_ETC}/pki/member`)];
  const master = has(host, 'master');
  return [
    ...when(host.node, () => [
      service(
        unit,
        runtime.map((path) => place(`/usr/local/${path}`)),
        config,
      ),
      { name: 'the CNI plugins', programs: plugins.map((name) => `/opt/cni/bin/${name}`) },
      haproxy('slipway-api-proxy'),
    ]),
    ...when(has(host, 'etcd'), () => service('etcd', ['/usr/local/bin/etcd'], ...etcd)),
    ...when(has(host, 'lb'), () => haproxy('slipway-balancer')),
    ...when(model.virtualIp && model.front.includes(host), () => service(KEEPALIVED, [], KEEPALIVED_CONF)),
    ...when(host.nfs, () => service('slipway-nfs', [])),
    ...when(host.node, () => [
      service('kubelet', ['/usr/local/bin/kubelet']),
      { name: 'its join', files: [`${KUBELET}/config.yaml`, KUBELET_CONF, KUBELET_CLIENT] },
    ]),
    ...when(master, () => ({
      name: 'the control plane',
      files: [
        ...[...MANIFESTS, ENCRYPTION, ADMIN_CONF, `${PKI}/sa.pub`, `${PKI}/etcd/ca.crt`],
        ...[`${KUBERNETES}/controller-manager.conf`, `${KUBERNETES}/scheduler.conf`],
        ...leaves.flatMap((name) => pair(`${PKI}/${name}`)),
      ],
    })),
    ...when(host.node, () => ({ name: 'its join', files: [`${PKI}/ca.crt`] })),
    ...when(master, () => ({
      name: "the cluster's keys",
      files: [`${PKI}/ca.key`, `${PKI}/sa.key`, `${PKI}/front-proxy-ca.crt`],
    })),
    ...when(host.node && !model.podNetwork, () => service('slipway-network', [`${LIB}/network`])),
    ...when<Part>(master && !model.podNetwork, () => ({
      name: 'slipway-routes',
      unit: 'slipway-routes',
      spare: true,
    })),
    ...when<Part>(master, () => ({ name: 'the CSR approver', unit: `${CSR_APPROVER}.timer`, spare: true })),
  ];
}

/** On a host that another installer set up, those of these that are enabled are expected to run. */
export const FOREIGN_UNITS = ['containerd', 'crio', 'cri-docker', 'etcd', 'haproxy', 'keepalived', 'kubelet'];

/** What kubeadm writes, whoever ran it. */
export const foreignParts = (host: Host): Part[] => [
  ...when(host.node, () => ({
    name: 'its join',
    files: [`${KUBELET}/config.yaml`, KUBELET_CONF, KUBELET_CLIENT],
  })),
  ...when(has(host, 'master'), () => ({
    name: 'the control plane',
    files: [...MANIFESTS, ADMIN_CONF, ...pair(`${PKI}/apiserver`)],
  })),
];
