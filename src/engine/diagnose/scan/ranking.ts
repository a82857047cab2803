/** Orders a run's errors by how near each is to a cause. */
import { standsAlone, type Rating } from './innermost.ts';
import type { Origin } from './ledger.ts';
import { givesReason, saysNothing, tellsOfSilence, tellsOfState } from './reasons.ts';
import { COMPLAINT, ERRNO, NO_NETWORK, NO_NODE, POD_ROW, SUMMARY, UNIT_FAILED, WAITING } from './shapes.ts';
import { RETRYING, WARNING } from './weigh.ts';

/** An error that may be the one that matters. */
export interface Suspect extends Rating, Origin {
  text: string;
  line: number;
  lastLine: number;
  /** Every host that printed it. */
  hosts: string[];
  /** How many messages had been read when it was last seen. */
  seen: number;
  times: number;
  /** A typed command's output ended in it. */
  last?: boolean;
  /** A heading with its detail, where this is one of the two. */
  whole?: string;
}

/** An exit is put down to an error within this many messages before it. */
export const BEFORE_EXIT = 6;
/** The run went on from an error that is more than this many messages before the last one to say anything. */
const SURVIVED = 4;

/** A plain warning, such as kubeadm's, is about something else, and a pod's status says less still. */
const isBeside = ({ seen, host, text }: Suspect, other: Suspect) =>
  !WARNING.test(text) &&
  !POD_ROW.test(text) &&
  host === other.host &&
  Math.abs(other.seen - seen) <= BEFORE_EXIT;

/** Any error says more than one that follows it and says nothing at all. */
const isLastWord = (mute: Suspect, { seen, text }: Suspect) =>
  seen < mute.seen &&
  mute.seen - seen <= 2 &&
  !SUMMARY.test(text) &&
  !UNIT_FAILED.test(text) &&
  saysNothing(mute.text) &&
  !saysNothing(text);

/** Whether an error gives the reason that the mute one beside it does not. */
function isReasonFor(mute: Suspect, other: Suspect): boolean {
  const { text } = other;
  if ((other.mute && !isLastWord(mute, other)) || other.gravity === 'remark' || !isBeside(other, mute))
    return false;
  // A kubelet says these of any cluster that is down, and a wait says no more than that something is down.
  if (NO_NODE.test(text) || NO_NETWORK.test(text) || (WAITING.test(text) && tellsOfState(mute.text)))
    return false;
  if (ERRNO.test(text) || COMPLAINT.test(text) || givesReason(text) || tellsOfSilence(text)) return true;
  return isLastWord(mute, other);
}

/** Nearest to a cause first. Of equals, the first fatal one that no success follows, or the first wait; else the last. */
export function rankErrors(suspects: Iterable<Suspect>, progress: number): Suspect[] {
  const place = ({ gravity, line, seen, text }: Suspect) => {
    if (gravity === 'aside' && WARNING.test(text)) return line - Number.MAX_SAFE_INTEGER;
    if (gravity !== 'fatal') return gravity === 'waiting' ? -line : seen;
    return seen < progress ? seen - Number.MAX_SAFE_INTEGER : -line;
  };
  const all = [...suspects];
  const last = Math.max(...all.map(({ score, seen }) => (score >= 2 ? seen : 0)));
  const died = Math.max(...all.map((one) => (standsAlone(one) ? one.seen : 0)));
  const survived = ({ seen, text }: Suspect) =>
    last - seen > SURVIVED || (died - seen > 1 && RETRYING.test(text));
  const rank = (one: Suspect) =>
    one.gravity === 'error' && survived(one) ? Math.min(one.score, 1.5) : one.score;
  all.sort((a, b) => rank(b) - rank(a) || place(b) - place(a));
  const [first] = all;
  if (!first?.mute) return all;
  // An error that gives no reason yields to one beside it that does, even at a low level.
  const reason = all.find((other) => other.seen >= progress && isReasonFor(first, other));
  return reason ? [reason, ...all.filter((other) => other !== reason)] : all;
}

/** What may name the failure: the prime error, and if that says only that something failed, those near it. */
export function leadsOf([prime, ...rest]: Suspect[]): Suspect[] {
  if (!prime) return [];
  // Every component logs a wait for a peer as it starts, so one by itself shows nothing about that peer.
  if (prime.gravity === 'waiting' && prime.times === 1 && rest.length === 0 && /^E\d{4} /.test(prime.text))
    return [];
  // A warning or a wait is first only in place of an error that gives no reason, which may still name a cause.
  const [next] = rest;
  if (prime.score < 2 && next?.mute && next.gravity === 'fatal' && next.score > prime.score)
    return [prime, next];
  const mute = prime.mute || (prime.score <= 0 && UNIT_FAILED.test(prime.text));
  return [prime, ...(mute ? rest.filter((other) => isBeside(other, prime)) : [])];
}
