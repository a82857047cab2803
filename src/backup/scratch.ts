import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pidExists } from '../pid.ts';

const PREFIX = '.scratch-';

/** Lends a private folder inside `dir`, since a snapshot may not fit in /tmp. It clears what a killed run left. */
export async function withScratch<T>(dir: string, work: (scratch: string) => Promise<T>): Promise<T> {
  const remove = (name: string) => rm(join(dir, name), { recursive: true, force: true });
  const own = `${PREFIX}${process.pid}`;
  await mkdir(dir, { recursive: true, mode: 0o700 });
  for (const name of (await readdir(dir)).filter((one) => /^\.scratch-[1-9]\d*$/.test(one)))
    if (name === own || !pidExists(Number(name.slice(PREFIX.length)))) await remove(name);
  await mkdir(join(dir, own), { mode: 0o700 });
  try {
    return await work(join(dir, own));
  } finally {
    await remove(own);
  }
}
