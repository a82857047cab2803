import type { Clues } from '../../../base/errors.ts';
import { redact } from '../../../base/text/secrets.ts';
import type { Diagnosis } from '../../events.ts';
import { cluesIn, describe } from '../catalogue/describe.ts';
import { CATALOGUE, type CatalogueId } from '../catalogue/index.ts';
import type { Knowledge } from '../causes/cause.ts';
import { toolIn } from '../causes/tools.ts';
import { byName, sourceOf, type Decisive } from './decisive.ts';
import { rate, shorten } from './innermost.ts';
import { nameLead } from './leads.ts';
import type { Ledger, Sighting } from './ledger.ts';
import { isBystander, isWeak, outlived, outranked } from './noise.ts';
import { holds } from './rules.ts';
import { SUMMARY } from './shapes.ts';
import type { Suspect } from './ranking.ts';

export interface Finding extends Diagnosis, Decisive {
  /** The log only suggests this cause. */
  likely?: true;
}

const EVIDENCE = 1000;
/** Lines this near to each other are of one error. */
const NEAR = 4;

/** As much of a sighting as a finding is made from. */
type Sign = Pick<Sighting, 'text' | 'at' | 'line' | 'host' | 'program' | 'weight' | 'first'> & {
  rule: { cause: CatalogueId };
};

const scoreOf = ({ text }: Sign) => rate(text, { text })?.score ?? 0;

/** The message, or as much of it around the wording as reads well. */
function excerpt({ text, at }: Pick<Sighting, 'text' | 'at'>): string {
  const field = text.lastIndexOf('": "', at);
  if (field >= 0 && /(?:stderr|stdout|msg)$/.test(text.slice(0, field))) {
    const value = text.slice(field + 4).replace(/"(?:, "\w+": .*|,|\})?$/, '');
    if (at - field - 4 < value.length) [text, at] = [value, at - field - 4];
  }
  // Secrets are masked first, since a cut could part one from its name.
  const masked = redact(text);
  return shorten(masked, Math.min(at, masked.length)).slice(0, EVIDENCE);
}

const RANK = { permanent: 0, transient: 1, unknown: 2 };

/** No retry gets past a permanent cause, so it comes before any other. */
export const permanentFirst = (a: Diagnosis, b: Diagnosis) => RANK[a.kind] - RANK[b.kind];

/** A task's title or an installer's last word names the cause, and the innermost error shows it. */
function withReason(sighting: Sighting, prime: Suspect | undefined): Sighting {
  const { text, step, host = '', line } = sighting;
  if (!prime || prime.step !== step) return sighting;
  const titled = text.startsWith('failed task: ') && prime.hosts.includes(host);
  const summed = SUMMARY.test(text) && !prime.mute && line > prime.lastLine && line - prime.lastLine <= NEAR;
  return titled || summed
    ? { ...sighting, text: `${text.replace(/\.$/, '')}: ${prime.text}`, line: prime.line }
    : sighting;
}

function findingsOf(sightings: Sign[], clues: Clues, ledger: Ledger): Finding[] {
  // Each cause is shown by its most telling line, and of equals by the first.
  const ranked = sightings.toReversed().sort((a, b) => scoreOf(a) - scoreOf(b));
  const causes = new Map(ranked.map((sighting) => [sighting.rule.cause, sighting]));
  const explained = new Set([...causes.keys()].flatMap((cause) => CATALOGUE[cause].explains ?? []));
  return [...causes.values()]
    .filter(({ rule }) => !explained.has(rule.cause))
    .sort((a, b) => a.first - b.first)
    .map((sighting) => {
      const { cause } = sighting.rule;
      const named = sightings.flatMap(({ rule, host }) => (rule.cause === cause && host ? [host] : []));
      const hosts = [...new Set(named)].sort(byName);
      // The caller's clues are about the step in general; those in the message are about this failure.
      const known = {
        ...clues,
        host: clues.host ?? (hosts.length > 1 ? 'each of these hosts' : hosts[0]),
        ...cluesIn(CATALOGUE[cause], sighting.text),
      };
      const likely = isWeak(sighting);
      return {
        ...describe(cause, excerpt(sighting), known),
        hosts,
        line: sighting.line,
        ...sourceOf(sighting, ledger),
        ...(likely && { likely }),
      };
    });
}

/**
 * What a text is, which decides how much of it counts.
 * `starting`: the log of something that may still be starting. Only sure wordings count.
 * `step`: one step's output. Symptoms count too, once a tool has given up.
 * `whole`: the log of a run that is over.
 */
export type Reading = 'starting' | 'step' | 'whole';

/** The causes that a ledger shows, root first. */
export function verdict(ledger: Ledger, clues: Clues, reading: Reading): Finding[] {
  const log: Knowledge = {
    has: (fact) => ledger.facts.has(fact),
    values: (fact) => [...(ledger.facts.get(fact) ?? [])],
    clusterNames: String(clues.clusterNames ?? '').split(' '),
  };
  const whole = reading === 'whole';
  const prime = whole ? ledger.suspects.prime() : undefined;
  const signs = ledger.standing().flatMap(({ text, program = '' }) => [text, program]);
  if (whole) clues = { tool: toolIn([ledger.tool ?? '', ...signs]), ...clues };
  const held = ledger
    .standing()
    .filter((sighting) => holds(sighting, log) && !(whole && outlived(sighting, ledger, prime)));
  const standing = held
    .filter((sighting) => sighting.excused || !outranked(sighting, prime))
    .filter((sighting) => !(isBystander(sighting, prime) && ledger.failed))
    .map((sighting) => withReason(sighting, prime));
  const mayHaveFailed = whole && (log.has('gaveUp') || !ledger.succeeded);
  const died = ledger.failed && ledger.suspects.fatal;
  const counts = {
    sure: true,
    symptom: whole || (reading === 'step' && log.has('gaveUp')),
    hint: mayHaveFailed && (died || log.has('gaveUp') || log.has('trouble') || log.has('kubeletDown')),
    warned: whole && log.has('gaveUp'),
  };
  // A cause that was only a warning, or seemed healed, is still the root if its consequence remains.
  const faint = held.filter(
    ({ weight, rule, relieved }) =>
      weight === 'warned' || (whole && !rule.wording.weight && (relieved || weight === 'symptom')),
  );
  const withRoots = (found: Sign[]) => [
    ...faint.filter((root) =>
      found.some(({ rule }) => CATALOGUE[root.rule.cause].explains?.includes(rule.cause)),
    ),
    ...found,
  ];
  const sure = standing.filter(({ weight }) => weight === 'sure');
  for (const weight of ['sure', 'symptom', 'hint', 'warned'] as const) {
    const found = standing.filter((seen) => seen.weight === weight && !seen.excused && !seen.relieved);
    if (!counts[weight] || found.length === 0) continue;
    const findings = findingsOf(withRoots(found), clues, ledger).sort(permanentFirst);
    const excused = findingsOf(
      sure.filter((sighting) => sighting.excused && !sighting.relieved),
      clues,
      ledger,
    ).sort(permanentFirst);
    return [...findings, ...excused.filter(({ cause }) => !findings.some((other) => other.cause === cause))];
  }
  const named = whole && ledger.failed ? nameLead(ledger.suspects.leads(), log) : undefined;
  if (!named) return [];
  const { cause, at, lead } = named;
  // The details under an error may say the same more exactly.
  const details = held.filter(
    ({ rule, line, weight }) =>
      rule.cause === cause && weight === 'symptom' && line > lead.line && line - lead.line <= NEAR,
  );
  if (details.length > 0) return findingsOf(withRoots(details), clues, ledger).slice(0, 1);
  const { whole: text = lead.text, line, program, hosts } = lead;
  const sign = { rule: { cause }, text, at, line, program, weight: 'hint' as const, first: Infinity };
  const onEachHost = hosts.length > 0 ? hosts.map((host) => ({ ...sign, host })) : [sign];
  return findingsOf(withRoots(onEachHost), clues, ledger).slice(0, 1);
}
