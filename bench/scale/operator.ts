import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import xterm from '@xterm/headless';
import { inPty } from '../pty.ts';

const LIMIT_MS = 9 * 60_000;
const BOARD = /^ HOST +Init/m;
const HELP = /select a host or a phase/;

/** From a key to the frame that answers it, as a terminal has drawn it. */
export interface Answer {
  ms: number;
  /** What slipway's main thread ran meanwhile, which a busy machine changes far less. */
  cpuMs: number;
}

function cpuMsOf(pid: number | undefined): number {
  try {
    return Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, 'utf8')) / 1e6;
  } catch {
    return NaN;
  }
}

/** Runs the board in a pty, and opens and closes its help page for as long as it is up. */
export async function operate(argv: string[], env: NodeJS.ProcessEnv): Promise<Answer[]> {
  const terminal = new xterm.Terminal({ cols: 80, rows: 24, allowProposedApi: true });
  const screen = () => {
    const { active } = terminal.buffer;
    return Array.from({ length: 24 }, (_, y) => active.getLine(active.baseY + y)?.translateToString()).join(
      '\n',
    );
  };
  let drawn: () => void = () => undefined;
  const pty = inPty(argv, env, (text) => terminal.write(text, () => drawn()));
  const ended = pty.exited.then(() => false);
  const shows = (wanted: RegExp) =>
    Promise.race([
      ended,
      new Promise<boolean>((resolve) => {
        drawn = () => terminal.buffer.active.type === 'alternate' && wanted.test(screen()) && resolve(true);
      }),
    ]);
  const timer = setTimeout(() => void pty.end(), LIMIT_MS);
  const latencies: Answer[] = [];
  try {
    for (let up = await shows(BOARD); up;) {
      // At uneven times, so that keys do not fall into step with the frames.
      await sleep(100 + Math.random() * 150);
      const [pressed, ran] = [performance.now(), cpuMsOf(pty.pid())];
      pty.type('?');
      up = await shows(latencies.length % 2 === 0 ? HELP : BOARD);
      if (up) latencies.push({ ms: performance.now() - pressed, cpuMs: cpuMsOf(pty.pid()) - ran });
    }
    if ((await pty.exited) !== 0) throw new Error(`the run broke off:\n${screen()}`);
    return latencies;
  } finally {
    clearTimeout(timer);
    await pty.end();
    terminal.dispose();
  }
}
