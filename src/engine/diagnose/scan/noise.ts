/** Tells the wordings that are noise beside a log's innermost error. */
import { CATALOGUE } from '../catalogue/index.ts';
import { standsAlone, TELLING } from './innermost.ts';
import type { Ledger, Sighting } from './ledger.ts';
import { NO_NETWORK, UNIT_FAILED, VAGUE, WAITING } from './shapes.ts';
import type { Suspect } from './ranking.ts';
import { RETRY, RETRYING } from './weigh.ts';

/** Lines this near to each other are of the same moment. */
const BESIDE = 10;

/** What a missing network leads to. */
const NOT_READY =
  /network (?:is )?not ready|not-?ready|nodes?\b.{0,100} ready|taint|coredns|timed out waiting for the condition/i;

export const isWeak = ({ weight }: Pick<Sighting, 'weight'>) => weight !== 'sure' && weight !== 'symptom';

/** Tolerated, weak and transient signs do not count if the log ends well. Nor does any unsure one that good work follows. */
export function outlived(sighting: Sighting, ledger: Ledger, prime: Suspect | undefined): boolean {
  const { tolerated, rule, weight, lastLine } = sighting;
  const transient = CATALOGUE[rule.cause].kind === 'transient';
  if (ledger.endsWell) return tolerated || isWeak(sighting) || transient;
  const passing = transient || isWeak(sighting) || (tolerated && weight !== 'sure');
  const { progressAt } = ledger.suspects.course;
  if (passing && lastLine < progressAt && (!ledger.failed || (prime?.lastLine ?? 0) > progressAt))
    return true;
  return weight !== 'sure' && ledger.suspects.course.wentOnFrom(lastLine) && !ledger.failed;
}

/** A fatal error that states a cause outranks indirect signs, and passing trouble, on other lines. */
export function outranked(sighting: Sighting, prime: Suspect | undefined): boolean {
  const { weight, rule, line, lastLine, text, tolerated } = sighting;
  // The tool tried again, and then failed in another way.
  const retried = CATALOGUE[rule.cause].kind === 'transient' && RETRY.test(text);
  if (retried && prime && !prime.mute && prime.score >= 2 && prime.line > lastLine) return true;
  if (prime?.gravity !== 'fatal') return false;
  if (RETRYING.test(text) && standsAlone(prime) && prime.line > lastLine + 1) return true;
  // What every start prints, or the program went on from, yields to its dying words, whatever they are.
  const noise = WAITING.test(text) || (tolerated && isWeak(sighting));
  const drowned =
    noise &&
    ![VAGUE, WAITING, UNIT_FAILED, NOT_READY].some((shape) => shape.test(prime.text)) &&
    prime.score > 1;
  if (prime.score < TELLING && !drowned) return false;
  const elsewhere = ![line, lastLine].some((at) => at === prime.line || at === prime.lastLine);
  return elsewhere && (weight !== 'sure' || CATALOGUE[rule.cause].kind === 'transient');
}

/** A node has no network until its pods run, so another error that comes beside or after that noise is the news. */
export function isBystander({ rule, text, lastLine }: Sighting, prime: Suspect | undefined): boolean {
  if (rule.cause !== 'net-cni-missing' || !NO_NETWORK.test(text) || !prime) return false;
  if (NO_NETWORK.test(prime.text) || (prime.score < TELLING - 1 && NOT_READY.test(prime.text))) return false;
  return prime.lastLine > lastLine || (prime.score >= 2 && lastLine - prime.lastLine <= BESIDE);
}
