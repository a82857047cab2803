import { sh } from '../../../src/access/host/script.ts';
import { Fault, messageOf } from '../../../src/base/errors.ts';
import { pooled } from '../../../src/cluster/run/pooled.ts';
import { ref, type SigningRequest } from '../../../src/spec/values/kubernetes.ts';
import type { Host, StepContext, Uses } from '../../phase.ts';
import { APPROVER, joinerGroup } from '../master/approver.ts';

const REQUESTS = ref('CertificateSigningRequest', undefined, undefined, 'certificates.k8s.io/v1');
/** How the approver's kubectl words an API server that is away or overloaded. */
const API_TROUBLE = /^Unable to connect to the server: (?!tls|x509)|^Error from server.*etcdserver: /m;

const isUnsigned = ({ status }: SigningRequest) =>
  !status.certificate && status.conditions?.every(({ type }) => type === 'Approved');

/** Runs the control plane's own approver if the node is waiting for it, and says where things stand. */
export type Approve = (context: StepContext, host: Host) => Promise<string>;

/** Nodes ask at about the same time, so one listing and one run of the approver serve them all. */
export function approverOf(install: Uses<'api' | 'machine' | 'model'>): Approve {
  const list = pooled((caller: StepContext) => install.api(caller).list<SigningRequest>(REQUESTS));
  let running: Promise<string> | undefined;
  return async (context, host) => {
    const own = ({ spec }: SigningRequest) =>
      spec.username === `system:node:${host.nodeName}` || spec.groups?.includes(joinerGroup(host.nodeName));
    const requests = (await list(context)).filter(own);
    const pending = requests.filter(({ status }) => !status.conditions?.length);
    if (pending.length === 0)
      return requests.some(isUnsigned)
        ? 'its CSR is approved, but kube-controller-manager has not signed it yet'
        : 'no CSR of its kubelet is pending';
    running ??= install
      .machine(install.model.leader)
      .read({ signal: context.signal }, sh`${APPROVER}`)
      .catch((error: unknown) => {
        throw API_TROUBLE.test(messageOf(error)) ? new Fault('api-unavailable', messageOf(error)) : error;
      })
      .finally(() => (running = undefined));
    const lines = (await running)
      .split('\n')
      .filter((line) => pending.some(({ metadata }) => line.includes(metadata.name)));
    lines.forEach(context.log);
    return lines.at(-1) ?? 'its CSR is pending';
  };
}
