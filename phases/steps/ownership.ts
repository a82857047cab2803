/** Whose a host is. The harmless explanations come first, and --wipe only once they are ruled out. */
import { ETCD_MEMBER, OTHER_DISTRIBUTIONS } from '../../src/access/host/facts.ts';
import type { Marker } from '../../src/access/host/marker.ts';
import { fingerprint } from '../../src/access/pki/certificates.ts';
import { Fault } from '../../src/base/errors.ts';
import { has, type Host } from '../../src/spec/model.ts';
import type { Install, Uses } from '../phase.ts';
import { kubernetesTraces } from './erase/belongings.ts';

const wipeOf = ({ name }: Host) => `\`slipway install --wipe ${name}\``;

const putBack = (install: Uses<'config'>, id: string) =>
  install.config.id ? `set \`id\` back to ${id} in cluster.yaml` : `add \`id: ${id}\` to cluster.yaml`;

function otherCluster(install: Install, host: Host, { name, id, ca }: Marker): Fault {
  const { config, folder, model } = install;
  const { folderKeys } = install.ownership;
  const fault = (evidence: string, fix: string) =>
    new Fault('host-other-cluster', evidence, { cluster: name, fix });
  const now = config.id ? `the id ${config.id}` : 'no id';
  if (id && folderKeys && fingerprint(folderKeys['ca.crt']) === ca) {
    return fault(
      `the host runs on this folder's CA under the id ${id}, but cluster.yaml has ${now}`,
      `It is this cluster: ${putBack(install, id)}.`,
    );
  }
  const evidence = `the host belongs to a cluster named ${name}, with ${id ? `the id ${id}` : 'another CA'}`;
  // A master that knows this folder's id and keys proves them right.
  const proven = model.hosts.some(
    (other) => other.critical && install.survey.reached(other) && install.ownership.claimed(other),
  );
  const elsewhere = `Check the address of ${host.name}, and that --dir is the right folder.`;
  if (proven)
    return fault(
      evidence,
      `Check the address of ${host.name}. If it is right, and ${name} can do without the host, take it over with ${wipeOf(host)}.`,
    );
  if (name !== config.name)
    return fault(
      evidence,
      `${elsewhere} If both are, and ${name} is not needed any more, take the host over with ${wipeOf(host)}.`,
    );
  const keys = folderKeys ? `put its keys back in ${folder.pki}, or move that folder aside` : '';
  const ways = id ? [putBack(install, id)] : [config.id ? 'take `id` out of cluster.yaml' : '', keys];
  return fault(
    evidence,
    `${elsewhere} If this is that cluster, ${ways.filter(Boolean).join(', and ')}; \`slipway install\` then recovers the keys from a control-plane node.`,
  );
}

/** What shows that a host with no marker is in use. Only an etcd host minds somebody's etcd. */
function leftovers(install: Uses<'survey'>, host: Host): string[] {
  const facts = install.survey.facts(host);
  const found = facts.traces.filter((trace) => !OTHER_DISTRIBUTIONS.includes(trace));
  return has(host, 'etcd') || kubernetesTraces(facts).length > 0 ? found : [];
}

/** Why slipway may not take the host, if another cluster has it. */
export function otherOwner(install: Install, host: Host): Fault | undefined {
  const { marker } = install.survey.facts(host);
  if (marker) return install.ownership.owns({ ...marker }) ? undefined : otherCluster(install, host, marker);
  const found = leftovers(install, host);
  if (found.length === 0) return undefined;
  const fix = `Check the address of ${host.name}. If it is right, and the cluster that left these is not needed, erase it with ${wipeOf(host)}. slipway cannot back that cluster up.`;
  return new Fault('host-leftover-state', `another installer left ${found.join(', ')}`, { fix });
}

/** For a host of this cluster that is to get the etcd role, or a bare one, where somebody else's etcd is. */
export function otherEtcd(install: Uses<'survey'>, host: Host): Fault | undefined {
  const { marker, traces, listeners } = install.survey.facts(host);
  if (!has(host, 'etcd') || marker?.roles.includes('etcd')) return undefined;
  // On etcd's usual ports, the check of the ports names it.
  const running = listeners.filter(({ unit }) => unit === 'etcd.service');
  const aside = running.length > 0 && !running.some(({ port }) => port === 2379 || port === 2380);
  if (!aside && !traces.includes(ETCD_MEMBER)) return undefined;
  const fix = `Give the etcd role to another host, or move that etcd off ${host.name}.`;
  const evidence = aside ? 'etcd.service is running' : `${ETCD_MEMBER} holds data`;
  return new Fault('host-leftover-state', `${evidence}, and is not this cluster's`, { fix });
}

/** If the host's address leads to the machine of another host in cluster.yaml. */
export function misaddressed(
  { model, ownership, survey }: Uses<'model' | 'ownership' | 'survey'>,
  host: Host,
): Fault | undefined {
  const { marker } = survey.facts(host);
  if (!ownership.owns(marker) || marker.nodeName === host.nodeName) return undefined;
  const other = model.hosts.find(({ nodeName }) => nodeName === marker.nodeName);
  if (!other) return undefined;
  const theirs = survey.reached(other) ? survey.facts(other).marker : undefined;
  // One machine that is listed twice is for the check of identity.
  if (theirs?.nodeName === other.nodeName && theirs.address === marker.address) return undefined;
  const swapped = theirs?.nodeName === host.nodeName;
  return new Fault(
    'config-change-refused',
    `${host.address} is ${other.name}${swapped ? ': the addresses are swapped' : `, not ${host.name}`}`,
    {
      fix: swapped
        ? `In cluster.yaml, give ${host.name} the address ${other.address} and ${other.name} the address ${host.address}.`
        : `In cluster.yaml, give ${other.name} the address ${host.address} again, and ${host.name} its own.`,
    },
  );
}

/** Why the machine that answered is not this host of this cluster. */
export const wrongHost = (install: Install, host: Host): Fault | undefined =>
  misaddressed(install, host) ?? otherOwner(install, host);
