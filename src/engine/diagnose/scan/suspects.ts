import { Course } from './course.ts';
import type { Framed } from './formats.ts';
import { Headings } from './headings.ts';
import { isPlain, rate, statementsOf, type Gravity, type Rating } from './innermost.ts';
import { detach } from './normalise.ts';
import { BEFORE_EXIT, leadsOf, rankErrors, type Suspect } from './ranking.ts';
import { denies, saysNothing } from './reasons.ts';
import {
  COMPLAINT,
  CRI_LOST,
  ERRNO,
  FOLLOWS,
  NO_KUBECONFIG,
  POD_READY,
  POD_ROW,
  PROMPT,
  SCRIPT_FAILED,
  SUMMARY,
  UNDER_WAY,
  UNIT_FAILED,
  VAGUE,
} from './shapes.ts';

const KEPT = 100;
const MAX_HOSTS = 1000;
// A longer message is a dump of data.
const LONGEST = 4000;
/** A follow-on error is within this many messages after its cause. */
const FOLLOW_ON = 10;
const POD_LOG = /\b(?:kubectl|oc|crictl)\b.{0,100} logs /;
/** An event that has come ten times or more is printed once, with its count. */
const REPEATED = /\(x\d{2,9} over /;

const CRI_BACK = /starting containerd|start subscribing containerd event/i;

/** An error that a daemon leaves behind once it is under way. */
const isOfStart = ({ step, program, text }: Suspect, daemon: Framed) =>
  !step && [daemon.program, 'systemd'].includes(program) && !CRI_LOST.test(text);

/** A fatal record that says only that something failed sums up too. */
const sumsUp = (text: string) => SUMMARY.test(text) || (text.includes('level=fatal') && VAGUE.test(text));

/** A script's trace goes on from errors that it does not mind, and a person looks into them. */
const isTyped = (text: string) => PROMPT.test(text) && !text.startsWith('+');

const keyOf = (text: string, step = '') => `${step}\n${text.replace(/[\da-f]{12,64}|\d+/g, '')}`;

/** The errors of one run that nothing has cancelled, whether or not the catalogue knows their words. */
export class Suspects {
  private readonly all = new Map<string, Suspect>();
  /** The lines of errors that only follow from an earlier one. */
  readonly followOns = new Set<number>();
  readonly course = new Course();
  private latest?: Suspect;
  /** The last warning or complaint, which is blamed when no error is near. */
  private lesser?: Suspect;
  /** The message before this one, if it was no error, or only a remark. */
  private plain?: { text: string; from: Framed; line: number };
  private inPodLog = false;
  private readonly headings = new Headings();

  read(from: Framed, line: number): void {
    if (from.tone === 'passed') return;
    // It proves the failure and says nothing of it, so any error outranks it.
    if (from.recap) return void this.keep(from.text, { gravity: 'fatal', score: -100 }, from, line);
    for (const text of statementsOf(from)) {
      if (this.headings.skips(text) || text === '╷') continue;
      if (isTyped(text)) this.typed(text);
      if (UNDER_WAY.test(text) && !from.failed) this.drop((one) => isOfStart(one, from), from.host);
      if (CRI_BACK.test(text)) this.drop((one) => CRI_LOST.test(one.text), from.host);
      const pod = POD_READY.exec(text)?.groups?.pod;
      if (pod) this.drop((suspect) => suspect.text.split(' ', 2).includes(pod));
      if (isTyped(text)) for (const one of this.all.values()) one.last ||= this.course.endsIn(one, false);
      this.course.read(text, from, line);
      if (sumsUp(text)) this.blame(from, true);
      if (UNIT_FAILED.test(text) || SCRIPT_FAILED.test(text)) this.exited(text, from, line);
      else if (text.length <= LONGEST) this.consider(text, from, line);
    }
  }

  /** No more lines will come. */
  end(): void {
    this.typed('');
  }

  /** Forgets errors on one host, or with `*` on all. */
  drop(cancelled: (suspect: Suspect) => boolean, host = '*'): void {
    for (const [key, suspect] of this.all) {
      if (!cancelled(suspect) || (host !== '*' && !suspect.hosts.includes(host))) continue;
      suspect.hosts = suspect.hosts.filter((other) => other !== host);
      if (host === '*' || suspect.hosts.length === 0) this.all.delete(key);
    }
  }

  get fatal(): boolean {
    return [...this.all.values()].some(({ gravity }) => gravity === 'fatal');
  }

  /** Words of success do not cancel this. */
  get lostCri(): boolean {
    return [...this.all.values()].some(({ text }) => CRI_LOST.test(text));
  }

  /** The tool tried again, and went on to other work. */
  get recovered(): boolean {
    return this.course.retried && !this.fatal;
  }

  /** The log ends in errors that no success follows. */
  atEnd(succeeded: boolean): boolean {
    return [...this.all.values()].some((suspect) => this.course.endsIn(suspect, succeeded));
  }

  prime(): Suspect | undefined {
    return this.ranked()[0];
  }

  leads(): Suspect[] {
    return leadsOf(this.ranked());
  }

  private ranked(): Suspect[] {
    return rankErrors(this.all.values(), this.course.progress);
  }

  private consider(text: string, from: Framed, line: number): void {
    const rating = rate(text, from, this.headings.announces(text, from));
    if (rating?.mute && (rating.gravity === 'fatal' || (rating.gravity === 'error' && saysNothing(text))))
      this.heed(from, rating.gravity);
    this.plain =
      (rating && rating.gravity !== 'remark') || from.program === 'systemd'
        ? undefined
        : { text, from, line };
    if (rating && FOLLOWS.test(text) && this.followsOn(text, rating, from, line)) return;
    this.headings.read(text, from, rating && this.keep(text, rating, from, line));
  }

  /** The output of the command before this one is over. The log of a pod that has failed ends in its reason. */
  private typed(command: string): void {
    const failing = [...this.all.values()].some(({ text }) => POD_ROW.test(text));
    if (this.inPodLog && failing && this.plain) this.heed(this.plain.from, 'error');
    this.inPodLog = POD_LOG.test(command);
  }

  /** What a program says is wrong just before it gives up is its reason, though no word marks it as an error. */
  private heed({ host }: Framed, gravity: Gravity): void {
    const { plain } = this;
    if (!plain || plain.from.host !== host || plain.from.tone || !isPlain(plain.text) || !denies(plain.text))
      return;
    const reason: Rating = { gravity, score: 3.5 };
    Object.assign(this.keep(plain.text, reason, plain.from, plain.line), reason);
  }

  /** Puts a missing file, program or unit down to an error just before it, which takes its place. */
  private followsOn(text: string, { gravity }: Rating, { host, step }: Framed, line: number): boolean {
    const since = Math.max(this.course.progress, this.course.count - FOLLOW_ON);
    const explains = ({ gravity, score }: Suspect) =>
      score >= 2 || (NO_KUBECONFIG.test(text) && (gravity === 'fatal' || gravity === 'error'));
    const before = (one: Suspect) =>
      one.seen >= since &&
      one.lastLine < line &&
      (!host || one.hosts.includes(host)) &&
      (!step || one.step === step);
    const cause = this.ranked().find((one) => explains(one) && before(one));
    if (!cause || this.followOns.size >= KEPT) return false;
    this.followOns.add(line);
    if (cause.gravity !== 'fatal') cause.gravity = gravity === 'fatal' ? 'fatal' : 'error';
    cause.seen = this.course.count;
    this.latest = cause;
    this.course.trouble(text);
    return true;
  }

  /** Puts a program's end down to what it said last. Daemons warn all the time, so only a summary blames a warning. */
  private blame({ host }: Framed, warnings: boolean): void {
    const near = [this.latest, this.lesser].filter(
      (one): one is Suspect => !!one && one.host === host && this.course.count - one.seen <= BEFORE_EXIT,
    );
    // A vague error, such as a pod's status, yields to a later warning, or to one with an errno.
    const [error, warning] = near;
    const yields =
      warnings &&
      error &&
      warning &&
      (warning.seen > error.seen || ERRNO.test(warning.text)) &&
      VAGUE.test(error.text);
    const last = yields ? warning : error;
    if (!last || UNIT_FAILED.test(last.text) || (last.gravity === 'aside' && !warnings)) {
      // Some programs give their reason in words that mark no error.
      const { plain } = this;
      if (plain && plain.from.host === host && isPlain(plain.text))
        this.keep(plain.text, { gravity: 'fatal', score: 1 }, plain.from, plain.line);
      return;
    }
    if (last.gravity === 'fatal') return;
    const score = last === this.latest ? last.score + 3 : Math.max(last.score, 0) + 2;
    Object.assign(last, { gravity: 'fatal', score });
  }

  private exited(text: string, from: Framed, line: number): void {
    // What comes before it in `systemctl status` is not the program's.
    if (text.startsWith('Active: ')) this.plain = undefined;
    this.blame(from, false);
    // systemd takes several lines to report one death.
    this.plain = undefined;
    this.keep(
      text,
      { gravity: 'fatal', score: ERRNO.test(text) || COMPLAINT.test(text) ? 4 : -1 },
      from,
      line,
    );
  }

  private keep(text: string, rating: Rating, { host, step, program }: Framed, line: number): Suspect {
    const key = keyOf(text, step);
    let suspect = this.all.get(key);
    if (!suspect) {
      if (this.all.size >= KEPT) this.evict();
      const origin = { host: host && detach(host), step: step && detach(step) };
      suspect = {
        ...rating,
        ...origin,
        text: detach(text),
        line,
        lastLine: line,
        hosts: [],
        seen: 0,
        times: 0,
      };
      suspect.program = program && detach(program);
      this.all.set(detach(key), suspect);
    }
    suspect.seen = this.course.count;
    suspect.times += REPEATED.test(text) ? 2 : 1;
    suspect.lastLine = line;
    if (host && suspect.hosts.length < MAX_HOSTS && !suspect.hosts.includes(host))
      suspect.hosts.push(detach(host));
    if (rating.gravity === 'aside' || rating.gravity === 'remark') this.lesser = suspect;
    else this.latest = suspect;
    if (rating.gravity !== 'remark') this.course.trouble(text);
    return suspect;
  }

  private evict(): void {
    const worth = ({ gravity, score }: Suspect) => score + (gravity === 'fatal' ? 100 : 0);
    const [least] = [...this.all].reduce((one, other) => (worth(other[1]) < worth(one[1]) ? other : one));
    this.all.delete(least);
  }
}
