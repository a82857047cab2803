import type { Install } from '../../src/cluster/install.ts';
import { OVERLAY_DEVICE, PORTS, type Host } from '../../src/cluster/model.ts';
import { pooled } from '../../src/cluster/pooled.ts';
import type { StepContext, Wait } from '../../src/engine/types.ts';
import { connectFrom } from '../../src/host/probe.ts';
import { sh } from '../../src/host/script.ts';
import { isReady, ref, type Node } from '../../src/kube/types.ts';
import { blocked, overlayPeers } from '../check/flows.ts';

/** The node that this one's pod test goes to. */
export interface Pairing {
  partner: Host;
}

type Ends = Map<Host, string>;

/** Each ready node's end of the overlay. */
async function readEnds(install: Install, context: StepContext): Promise<Ends> {
  const live = await install.api({ signal: context.signal }).list<Node>(ref('Node'));
  const ranges = new Map(live.filter(isReady).map(({ metadata, spec }) => [metadata.name, spec.podCIDR]));
  const ends: Ends = new Map();
  for (const node of install.model.nodes) {
    const range = ranges.get(node.nodeName);
    if (range) ends.set(node, range.replace(/\/.*/, ''));
  }
  return ends;
}

/** Were each node to list all nodes for itself, the traffic would grow with their square. */
const readers = new WeakMap<Install, (context: StepContext) => Promise<Ends>>();

/** Knocks at the other nodes' ends of the overlay, which only encapsulated traffic reaches. */
export function overlayWait(install: Install, host: Host, pairing: Pairing): Wait {
  const read = readers.get(install) ?? pooled((context: StepContext) => readEnds(install, context));
  readers.set(install, read);
  let ends: Ends = new Map();
  const reachedFrom = async (context: StepContext, from: Host, peers: Host[]) => {
    const targets = peers.map((peer) => ({ address: ends.get(peer) ?? '', port: PORTS.kubelet }));
    const reach = peers.length > 0 ? await connectFrom(install.machine(from), context, targets) : [];
    return peers.filter((_, index) => reach[index]?.outcome !== 'lost');
  };
  /** A peer that reaches nobody at all fails its own Verification, and must not fail everyone's. */
  const cutOff = async (context: StepContext, peer: Host) => {
    if (!install.reached(peer)) return true;
    const others = overlayPeers([...ends.keys()], peer).filter((other) => other !== host);
    return (await reachedFrom(context, peer, others).catch(() => [])).length === 0;
  };
  return {
    title: 'Reach the other nodes over the overlay',
    seconds: 60,
    async check(context) {
      ends = await read(context);
      const peers = overlayPeers([...ends.keys()], host).filter((peer) => peer !== host);
      if (peers.length === 0) return true;
      const routes = await install.machine(host).read(context, sh`ip -4 route show dev ${OVERLAY_DEVICE}`);
      const unrouted = peers.find((peer) => !routes.includes(`via ${ends.get(peer)} `));
      if (unrouted) return `it has no route to the pods of ${unrouted.name} yet`;

      const reached = await reachedFrom(context, host, peers);
      const silent = peers.filter((peer) => !reached.includes(peer));
      const excused = await Promise.all(
        silent.map(async (peer) => reached.length > 0 && cutOff(context, peer)),
      );
      const lost = silent.filter((_, index) => !excused[index]);
      const flows = lost.map((to) => ({
        from: host,
        to,
        protocol: 'udp' as const,
        port: PORTS.vxlan,
        reason: 'nothing comes back through the overlay',
      }));
      if (flows.length > 0) throw blocked(install, flows);
      // The next node in the list, so that each serves one test and none serves all.
      const { nodes } = install.model;
      pairing.partner =
        nodes.slice(nodes.indexOf(host) + 1).find((node) => reached.includes(node)) ?? reached[0] ?? host;
      return true;
    },
  };
}
