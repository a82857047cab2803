import type { Framed } from './formats.ts';
import { TELLING, type Gravity } from './innermost.ts';
import { detach } from './normalise.ts';
import { givesReason } from './reasons.ts';
import { COMPLAINT, ERRNO, FAILING, LOCATION, LOGGED_ERROR, PROMPT } from './shapes.ts';
import type { Suspect } from './ranking.ts';

const HEADING = /^error:/i;
/** Its detail is on the next line. apt and Ansible's assertions leave the colon out. */
const PROMISES = /:$|^Err:\d|^This assertion /;
/** A detail is within this many messages after its heading. */
const WITHIN = 2;
/** Two that are longer than this together would be cut, so each stands alone. */
const LONGEST = 400;

const complains = (text: string) => ERRNO.test(text) || COMPLAINT.test(text) || givesReason(text);

/** Pairs an "Error:" line, or an error that ends in a colon, with the detail under it. */
export class Headings {
  private open?: { suspect: Suspect; left: number; located?: true };

  skips(text: string): boolean {
    if (!this.open || !LOCATION.test(text)) return false;
    return (this.open.located = true);
  }

  /** The gravity of the heading above this message, if the message says what that did not. */
  announces(text: string, from: Framed): Gravity | undefined {
    const heading = this.above(text, from);
    if (!heading) return undefined;
    const adds = heading.score < TELLING && (complains(text) || FAILING.test(text));
    return adds || heading.text.endsWith(':') ? heading.gravity : undefined;
  }

  /** Takes each message, with the suspect that was made of it, if any. */
  read(text: string, from: Framed, suspect?: Suspect): void {
    const heading = this.above(text, from);
    if (heading && heading.text.length + text.length < LONGEST) {
      heading.whole = detach(`${heading.text.replace(/[.:]$/, '')}: ${text}`);
      if (suspect) suspect.whole = heading.whole;
    }
    const grave = suspect?.gravity === 'fatal' || suspect?.gravity === 'error';
    if (suspect && (HEADING.test(text) || (grave && PROMISES.test(text))))
      this.open = { suspect, left: WITHIN };
    else if (heading || PROMPT.test(text) || (this.open && --this.open.left === 0)) this.open = undefined;
  }

  /** The heading whose detail this is, by its place or by its words. */
  private above(text: string, { continues, program }: Framed): Suspect | undefined {
    if (!this.open || [HEADING, LOGGED_ERROR, PROMPT].some((shape) => shape.test(text))) return undefined;
    const { suspect, left, located } = this.open;
    if (suspect.program !== program) return undefined;
    const next = located || continues || PROMISES.test(suspect.text) || /^error #\d/.test(text);
    return (next && left === WITHIN) || (suspect.score < TELLING && complains(text)) ? suspect : undefined;
  }
}
