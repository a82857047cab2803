import type { RunEvent } from '../../src/engine/events.ts';

/** Each of these needs the one before it. */
const CRITICAL_PATH = ['etcd', 'master', 'join', 'net', 'hosted', 'verify'];

/**
 * The waits that no installer could skip: for each phase of the critical path, the pauses between polls of the host
 * that had the fewest. Taking the luckiest host keeps the floor low, where it cannot flatter.
 */
export function leastWaits(events: RunEvent[]): number {
  const waitsOf = (phase: string) => {
    const hosts = new Map<string | undefined, number>();
    for (const event of events) {
      if (event.type === 'task' && event.phase === phase && !hosts.has(event.host)) hosts.set(event.host, 0);
      if (event.type === 'retry' && event.phase === phase)
        hosts.set(event.host, (hosts.get(event.host) ?? 0) + event.nextMs / 1000);
    }
    return hosts.size > 0 ? Math.min(...hosts.values()) : 0;
  };
  return CRITICAL_PATH.reduce((sum, phase) => sum + waitsOf(phase), 0);
}

/** What the bastion sent of programs and images, in megabytes. */
export function pushed(events: RunEvent[]): number {
  const whole = events.map((event) =>
    event.type === 'progress' && event.done === event.total ? event.done : 0,
  );
  return Math.round(whole.reduce((sum, bytes) => sum + bytes, 0) / 1e6);
}

/** When each phase began on its first host and ended on its last, in seconds from the start. */
export function timeline(events: RunEvent[]): string {
  const start = events[0]?.time ?? 0;
  const spans = new Map<string, number[]>();
  for (const event of events) {
    if (event.type !== 'step') continue;
    const at = (event.time - start) / 1000;
    spans.set(event.phase, [spans.get(event.phase)?.[0] ?? at, at]);
  }
  return [...spans]
    .map(([phase, span]) => `${phase} ${span.map((at) => at.toFixed(1)).join('–')}`)
    .join(', ');
}
