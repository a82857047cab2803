const FIRST_MS = 250;
const LONGEST_MS = 1000;

/** The pause after a try, by its number. */
export type Pace = (attempt: number) => number;

/** After a failure. Tries stay a second apart at most: that is how late a permanent cause can be seen. */
export const RETRYING: Pace = (attempt) => Math.min(LONGEST_MS, FIRST_MS * 2 ** (attempt - 1));

/** In a wait. Most are over in seconds, and an install is a dozen in a row, so the pause grows slowly. */
export const POLLING: Pace = (attempt) => Math.min(LONGEST_MS, 100 + 25 * attempt);

/** How many tries fit before a deadline, if each took no time. */
export function triesWithin(seconds: number, pace: Pace): number {
  let tries = 1;
  for (let spent = 0; spent < seconds * 1000; tries += 1) spent += pace(tries);
  return tries;
}
