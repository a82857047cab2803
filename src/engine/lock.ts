import { link, readFile, rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { codeOf, Fault } from '../errors.ts';
import { readIfPresent, writeAtomic } from '../files.ts';
import { pidExists } from '../pid.ts';

interface Holder {
  version: 1;
  host: string;
  pid: number;
  /** Tells the holder from a later process with the same id. Absent where there is no /proc. */
  born?: string;
}

async function birthOf(pid: number): Promise<string | undefined> {
  const stat = await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => undefined);
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields?.[0] === 'Z' ? undefined : fields?.[19];
}

async function alive({ host, pid, born }: Holder): Promise<boolean> {
  // A folder copied from another machine brings its lock along; the lock on the masters covers that case.
  if (host !== hostname()) return false;
  if (born !== undefined) return (await birthOf(pid)) === born;
  return pidExists(pid);
}

/** The id of the process that holds the lock, if it still runs. */
export async function lockHolder(path: string): Promise<number | undefined> {
  try {
    const holder = JSON.parse((await readIfPresent(path)) ?? '') as Holder;
    return (await alive(holder)) ? holder.pid : undefined;
  } catch {
    return undefined;
  }
}

/** Keeps two runs out of one folder, and gives the function that lets go. A dead holder's lock is cleared. */
export async function takeLock(path: string): Promise<() => Promise<void>> {
  const { pid } = process;
  const mine = `${path}.${pid}`;
  await writeAtomic(
    mine,
    JSON.stringify({ version: 1, host: hostname(), pid, born: await birthOf(pid) } satisfies Holder),
  );
  try {
    for (;;) {
      try {
        await link(mine, path);
        return () => rm(path, { force: true });
      } catch (error) {
        if (codeOf(error) !== 'EEXIST') throw error;
      }
      const holder = await lockHolder(path);
      if (holder !== undefined)
        throw new Fault('run-locked', `process ${holder} on this machine holds ${path}`, { path });
      await rm(path, { force: true });
    }
  } finally {
    await rm(mine, { force: true });
  }
}
