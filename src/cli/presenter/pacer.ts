const FRAME_MS = 125;
/** A key is answered at once, but a held key does not draw at its repeat rate. */
const KEY_MS = 40;
const SLOWEST_MS = 500;
/** The install needs the processor more: frames thin out rather than take over a twentieth of it. */
const REST_PER_WORK = 20;

/** Decides when frames are drawn. `draw` says whether anything in its frame moves. */
export class Pacer {
  frames = 0;
  private timer?: NodeJS.Timeout;
  private hurried = false;
  private hurriedAt = -Infinity;
  private stopped = false;

  constructor(private readonly draw: () => boolean) {
    this.after(FRAME_MS);
  }

  soon(): void {
    if (!this.hurried) this.after(Math.max(0, this.hurriedAt + KEY_MS - performance.now()));
    this.hurried = true;
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private after(ms: number): void {
    clearTimeout(this.timer);
    if (!this.stopped) this.timer = setTimeout(() => this.frame(), ms);
  }

  private frame(): void {
    if (this.hurried) this.hurriedAt = performance.now();
    this.hurried = false;
    this.frames += 1;
    const began = performance.now();
    const moving = this.draw();
    const rest = moving ? (performance.now() - began) * REST_PER_WORK : SLOWEST_MS;
    this.after(Math.max(FRAME_MS, Math.min(SLOWEST_MS, rest)));
  }
}
