import type { StepContext } from '../engine/types.ts';
import { messageOf } from '../errors.ts';
import { NOT_FETCHED, type Depot, type Piece } from './depot.ts';
import type { Machine } from './machine.ts';
import type { Script } from './script.ts';

/** Peers that one host serves at once. Each that is done serves in turn, so the holders triple. */
const SENDS = 2;
/** When nothing of a parcel has moved for this long, the bastion pushes it to one more host. */
const STALL_MS = 3000;
/** Depots close this long after the last delivery. */
const IDLE_MS = 5000;
/** After this many failed fetches, a host takes everything from the bastion. */
const STRIKES = 2;
const FETCH_TIMEOUT_MS = 900_000;

export interface Peer {
  machine: Machine;
  /** It is served first. */
  urgent: boolean;
  open: () => Promise<Depot>;
}

/** A program or an image on its way to one host. */
export interface Parcel {
  /** The same for every host that gets the same bytes. */
  key: string;
  label: string;
  /** Where the host has it afterwards. Without this, the scripts leave it in the depot's folder. */
  pieces?: Piece[];
  /** Sends it from the bastion. `own` is the host's depot, if the parcel is to be left there. */
  push: (context: StepContext, own?: Depot) => Promise<void>;
  pull: (from: Depot, own?: Depot) => Script;
}

interface Member extends Peer {
  depot?: Promise<Depot | undefined>;
  sends: number;
  strikes: number;
  /** It has failed to serve, and is not asked again. */
  shunned: boolean;
}

interface Stock {
  holders: Map<Member, Piece[] | undefined>;
  queue: { taker: Member; grant: (holder?: Member) => void }[];
  movedAt: number;
}

/** Spares the bastion's uplink: it pushes a parcel to one host, and hosts that have it hand it on. */
export class Supply {
  private readonly members = new Map<string, Member>();
  private readonly stocks = new Map<string, Stock>();
  private deliveries = 0;
  private timer?: NodeJS.Timeout;
  private closing: Promise<unknown> = Promise.resolve();

  holds(peer: Peer, key: string, pieces?: Piece[]): void {
    this.stock(key).holders.set(this.member(peer), pieces);
    if (this.deliveries > 0) this.dispatch();
  }

  async deliver(context: StepContext, peer: Peer, parcel: Parcel): Promise<void> {
    const taker = this.member(peer);
    const stock = this.stock(parcel.key);
    stock.holders.delete(taker);
    this.deliveries += 1;
    clearTimeout(this.timer);
    try {
      const own = parcel.pieces ? undefined : await this.depot(taker);
      const holder = taker.strikes < STRIKES ? await this.turn(taker, stock) : undefined;
      if (!holder || !(await this.pull(context, taker, holder, parcel, own))) {
        const progress: StepContext['progress'] = (...news) => {
          stock.movedAt = performance.now();
          context.progress(...news);
        };
        await parcel.push({ ...context, progress }, own);
      }
      if (parcel.pieces ?? own) stock.holders.set(taker, parcel.pieces);
    } finally {
      if (!stock.holders.has(taker)) stock.movedAt = -Infinity;
      this.deliveries -= 1;
      this.dispatch();
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    for (const { holders } of this.stocks.values())
      for (const [holder, pieces] of holders) if (!pieces) holders.delete(holder);
    const releases = [...this.members.values()].map(async (member) => {
      const { depot } = member;
      member.depot = undefined;
      await (await depot)?.release();
    });
    await (this.closing = Promise.all([this.closing, ...releases]));
  }

  private member(peer: Peer): Member {
    const { name } = peer.machine;
    const member = this.members.get(name) ?? { ...peer, sends: 0, strikes: 0, shunned: false };
    this.members.set(name, member);
    return member;
  }

  private stock(key: string): Stock {
    const stock = this.stocks.get(key) ?? { holders: new Map(), queue: [], movedAt: -Infinity };
    this.stocks.set(key, stock);
    return stock;
  }

  /** Gives `undefined` for a host that cannot serve. */
  private depot(member: Member): Promise<Depot | undefined> {
    if (member.shunned) return Promise.resolve(undefined);
    const shun = () => void (member.shunned = true);
    return (member.depot ??= this.closing.then(member.open).catch(shun));
  }

  /** Gives the host to fetch from, or `undefined` if the bastion is to push. */
  private turn(taker: Member, { queue }: Stock): Promise<Member | undefined> {
    return new Promise((grant) => {
      const behind = taker.urgent ? queue.findIndex((entry) => !entry.taker.urgent) : -1;
      queue.splice(behind < 0 ? queue.length : behind, 0, { taker, grant });
      this.dispatch();
    });
  }

  private dispatch(): void {
    for (const stock of this.stocks.values()) {
      while (stock.queue.length > 0) {
        let holder: Member | undefined;
        for (const one of stock.holders.keys())
          if (!one.shunned && one.sends < (holder?.sends ?? SENDS)) holder = one;
        if (!holder && performance.now() - stock.movedAt < STALL_MS) break;
        if (holder) holder.sends += 1;
        stock.movedAt = performance.now();
        stock.queue.shift()?.grant(holder);
      }
    }
    clearTimeout(this.timer);
    this.timer =
      this.deliveries > 0
        ? setTimeout(() => this.dispatch(), STALL_MS / 10)
        : setTimeout(() => void this.close(), IDLE_MS).unref();
  }

  /** False if the holder did not deliver. Trouble on the taker itself is thrown. */
  private async pull(context: StepContext, taker: Member, holder: Member, parcel: Parcel, own?: Depot) {
    const gone = new AbortController();
    const signal = AbortSignal.any([context.signal, gone.signal]);
    const refuse = (reason: string) => {
      context.signal.throwIfAborted();
      holder.shunned = true;
      taker.strikes += 1;
      context.log(`${holder.machine.name} did not hand over ${parcel.label} (${reason}), so it is pushed`);
      return false;
    };
    try {
      const depot = await this.depot(holder);
      if (!depot) return refuse('it cannot listen');
      void depot.ended.then(() => gone.abort(new Error('its connection was lost')));
      const pieces = this.stock(parcel.key).holders.get(holder) ?? [];
      await depot.offer({ signal }, pieces).catch((error: unknown) => gone.abort(error));
      context.log(`fetching ${parcel.label} from ${holder.machine.name}`);
      const script = parcel.pull(depot, own);
      const { code, stderr } = await taker.machine.attempt({ signal }, script, {
        timeoutMs: FETCH_TIMEOUT_MS,
      });
      if (code === NOT_FETCHED) return refuse(stderr.trim().split('\n')[0] || 'no answer in time');
      if (code !== 0) throw new Error(stderr.trim() || `a command ended with code ${code} and no message`);
      return true;
    } catch (error) {
      if (!gone.signal.aborted) throw error;
      return refuse(messageOf(gone.signal.reason));
    } finally {
      holder.sends -= 1;
      this.dispatch();
    }
  }
}

/** One host's part in a supply. */
export interface Carrier {
  holds: (key: string, pieces: Piece[]) => void;
  deliver: (context: StepContext, parcel: Parcel) => Promise<void>;
}

export const BASTION_ALONE: Carrier = {
  holds: () => undefined,
  deliver: (context, parcel) => parcel.push(context),
};
