/** Names the cause from a failed run's innermost error, where no wording has. */
import type { CatalogueId } from '../catalogue/index.ts';
import type { Knowledge } from '../causes/cause.ts';
import { compose } from './compose.ts';
import { TELLING } from './innermost.ts';
import { holds, rulesFor } from './rules.ts';
import { LOGGED_ERROR } from './shapes.ts';
import type { Suspect } from './ranking.ts';

/** A cause, and where in the message its words start and end. */
export interface Named {
  cause: CatalogueId;
  at: number;
  end: number;
  /** The cause's own words say it, so it beats a broad wording and a reading of the error's parts. */
  exact?: boolean;
}

/** These say only what failed, so they come after any cause that says why. */
const OUTCOMES = ['unit-failing', 'pod-stuck'];

/** Broad wordings are tried here alone. So are sure ones again, whatever the line's level, and weaker ones if it is `telling`. */
function worded(text: string, telling: boolean, log: Knowledge): Named[] {
  return rulesFor(text).flatMap((rule) => {
    if (rule.type !== 'wording') return [];
    const { weight, broad } = rule.wording;
    if (weight && !broad && !telling) return [];
    const words = rule.pattern.exec(text);
    if (!words || !rule.and.every((pattern) => pattern.test(text)) || rule.not?.test(text)) return [];
    if (!holds({ rule, text }, log)) return [];
    return [{ cause: rule.cause, at: words.index, end: words.index + words[0].length, exact: !broad }];
  });
}

/** The first of the leads that names a cause. Of two causes in one chain of errors, the later counts. */
export function nameLead(leads: Suspect[], log: Knowledge): (Named & { lead: Suspect }) | undefined {
  const named = leads.flatMap((lead) => {
    const text = lead.whole ?? lead.text;
    const marked = lead.gravity === 'fatal' || (lead.gravity === 'error' && LOGGED_ERROR.test(lead.text));
    const telling = lead.score >= TELLING || (marked && !lead.mute);
    return [...worded(text, telling, log), compose(text, log, lead.program) ?? []]
      .flat()
      .sort((a: Named, b: Named) => Number(!a.exact) - Number(!b.exact) || b.end - a.end)
      .map((one) => ({ ...one, lead }));
  });
  return named.find(({ cause }) => !OUTCOMES.includes(cause)) ?? named[0];
}
