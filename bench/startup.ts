/**
 * Times the built slipway's start against bare Node's.
 * Usage: npm run build && npx tsx bench/startup.ts [RUNS]
 */
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { inPty } from './pty.ts';

const MAIN = fileURLToPath(new URL('../dist/src/cli/main.js', import.meta.url));
const FIRST_QUESTION = 'Where will the cluster run?';
const LIMIT_MS = 30_000;

function timeToExit(args: string[], env: NodeJS.ProcessEnv, expected: string): number {
  const began = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    env,
    encoding: 'utf8',
    timeout: LIMIT_MS,
  });
  const seconds = (performance.now() - began) / 1000;
  if (status !== 0 || !stdout.includes(expected)) throw new Error(`node ${args.join(' ')} failed: ${stderr}`);
  return seconds;
}

async function timeToQuestion(dir: string, env: NodeJS.ProcessEnv): Promise<number> {
  let shown = '';
  let seconds: number | undefined;
  const pty = inPty([process.execPath, MAIN, '--dir', dir], env, (text, now) => {
    shown += text;
    if (seconds !== undefined || !stripVTControlCharacters(shown).includes(FIRST_QUESTION)) return;
    seconds = now;
    void pty.end();
  });
  const timer = setTimeout(() => void pty.end(), LIMIT_MS);
  await pty.exited.finally(() => clearTimeout(timer));
  if (seconds === undefined)
    throw new Error(`the wizard drew no question:\n${stripVTControlCharacters(shown)}`);
  return seconds;
}

/** Seconds per run. The three take turns, so that a busy spell slows them alike. */
export async function measureStartup(
  runs: number,
): Promise<{ node: number[]; help: number[]; wizard: number[] }> {
  const home = mkdtempSync(join(tmpdir(), 'slipway-bench-'));
  // NODE_EXTRA_CA_CERTS and the like slow bare Node too, which would flatter the ratios.
  const env = { PATH: process.env.PATH, HOME: home };
  const times = { node: [] as number[], help: [] as number[], wizard: [] as number[] };
  try {
    for (let run = 0; run < runs; run++) {
      times.node.push(timeToExit(['-e', '0'], env, ''));
      times.help.push(timeToExit([MAIN, '--help'], env, 'Usage: slipway'));
      times.wizard.push(await timeToQuestion(join(home, `cluster-${run}`), env));
    }
    return times;
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const times = await measureStartup(Number(process.argv[2] ?? 21));
  const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
  const ms = (seconds: number) => (seconds * 1000).toFixed(0);
  for (const [name, values] of Object.entries(times)) {
    const spread = `${ms(Math.min(...values))} to ${ms(Math.max(...values))}`;
    const ratio = (median(values) / median(times.node)).toFixed(2);
    console.log(`${name.padEnd(6)} median ${ms(median(values))} ms (${spread}), ${ratio}× bare Node`);
  }
  console.log(`load average ${loadavg()[0]?.toFixed(1)}`);
}
