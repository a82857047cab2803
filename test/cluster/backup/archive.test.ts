import { createHash, randomBytes } from 'node:crypto';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { Header } from 'tar';
import { describe, expect, it } from 'vitest';
import { filesOf } from '../../../src/access/pki/keys.ts';
import { InputError } from '../../../src/base/errors.ts';
import { misfitsOf } from '../../../src/cluster/backup/fit.ts';
import { readBackup } from '../../../src/cluster/backup/read.ts';
import { writeBackup } from '../../../src/cluster/backup/write.ts';
import { keys, surveyed } from '../../phases/support.ts';
import { cli, scratch, slipway } from '../../support/cli.ts';
import { openTerminal } from '../../support/terminal.ts';

const CONFIG = 'version: 1\nname: prod\nhosts: [{ name: a, address: 127.0.0.1, port: 1, roles: [master] }]\n';
const facts = {
  cluster: 'prod',
  kubernetes: '1.33.4',
  podCidr: '10.244.0.0/16',
  serviceCidr: '10.96.0.0/12',
  created: '2026-01-02T03:04:05.000Z',
  revision: 7,
};
const body = randomBytes(200_000);
const SNAPSHOT = Buffer.concat([body, createHash('sha256').update(body).digest()]);

async function made({ passphrase = undefined, snapshot = SNAPSHOT, more = {} } = {}) {
  const dir = await scratch();
  const [file, from] = [join(dir, 'prod.backup'), join(dir, 'snapshot')];
  await writeFile(from, snapshot);
  const contents = [
    { path: 'snapshot.db', from },
    { path: 'cluster.yaml', text: CONFIG },
    ...filesOf(keys).map(({ name, text }) => ({ path: `pki/${name}`, text })),
  ];
  await writeBackup(file, { facts: { ...facts, ...more }, contents, passphrase, scratch: dir });
  return { dir, file, read: (secret = passphrase) => readBackup(file, dir, async () => secret) };
}

describe('a backup', () => {
  it('opens whole with its passphrase, and not without, nor if its last byte is changed', async () => {
    const { file, read } = await made({ passphrase: 'pässword with spaces' });
    const backup = await read();
    expect(backup.keys).toEqual(keys);
    expect(await readFile(backup.snapshot)).toEqual(SNAPSHOT);
    await expect(read('another')).rejects.toThrow('the passphrase does not open it');

    const bytes = await readFile(file);
    expect(() => gunzipSync(bytes)).toThrow();
    bytes[bytes.length - 1] ^= 1;
    await writeFile(file, bytes);
    await expect(read()).rejects.toThrow('damaged');
  });

  it('is asked for again after a mistyped passphrase, and opens with an old one of one letter', async () => {
    const { dir, file } = await made({ passphrase: 'e' });
    const terminal = openTerminal([...cli, 'restore', file, '--dir', join(dir, 'new')]);
    await terminal.waitFor("The backup's passphrase:");
    terminal.type('wrong\r');
    await terminal.waitFor(/does not open it.*\nThe backup's passphrase:/);
    terminal.type('e\r');
    await terminal.waitFor(/This stops the API, and replaces[^]*Go on\?/);
  });

  it('is refused wherever it is cut short or a bit flips', async () => {
    const { file, read } = await made();
    const bytes = await readFile(file);
    // gzip's header has a time and a system's id, which nothing depends on.
    const places = fc.noBias(fc.integer({ min: 10, max: bytes.length - 1 }));
    const damaged = fc.asyncProperty(places, fc.boolean(), async (at, cut) => {
      await writeFile(file, cut ? bytes.subarray(0, at) : bytes.with(at, bytes[at] ^ 16));
      await expect(read()).rejects.toBeInstanceOf(InputError);
    });
    await fc.assert(damaged, { seed: 7, numRuns: 40 });
  });

  it('is refused if it was repacked with a changed file, has a bad snapshot, or is newer', async () => {
    const { file, read } = await made();
    const tar = gunzipSync(await readFile(file));
    tar.write('Prod', tar.indexOf('name: prod') + 6);
    await writeFile(file, gzipSync(tar));
    await expect(read()).rejects.toThrow('cluster.yaml does not match its checksum');
    await expect((await made({ snapshot: body })).read()).rejects.toThrow("etcd's checksum");
    await expect((await made({ more: { version: 2 } })).read()).rejects.toThrow('a newer slipway');
  });

  it('is refused at the first header past a limit, or at data that no header announced, with nothing unpacked', async () => {
    const { dir, file, read } = await made();
    const zeros = gzipSync(Buffer.alloc(2 ** 22));
    const announcing = (path, size) => {
      const block = Buffer.alloc(512);
      new Header({ path, size, type: 'File', mode: 0o600, mtime: new Date(0) }).encode(block);
      return gzipSync(block);
    };
    const bombs = [
      [[announcing('cluster.yaml', 2 ** 28), zeros], 'limit of 1 MiB'],
      [[announcing('snapshot.db', 2 ** 40), zeros], 'limit of 16384 MiB'],
      [[await readFile(file), zeros], 'more than the files that it lists'],
      [Array.from({ length: 300 }, (_, n) => announcing(`f${n}`, 0)), 'limit of 200 files'],
      [[announcing('snapshot.db', 2 ** 22), zeros], 'not a slipway backup'],
    ];
    for (const [parts, says] of bombs) {
      await writeFile(file, Buffer.concat(parts));
      await expect(read()).rejects.toThrow(says);
    }
    expect((await readdir(dir, { recursive: true })).filter((path) => path.includes('/'))).toEqual([]);
  });

  it('says which id to put back, and fits a cluster that has since been given one', () => {
    const id = 'abcdef0123456789';
    const fixes = (backup, settings) =>
      misfitsOf({ ...facts, ...backup }, surveyed('single', { settings }).config, true).map(({ fix }) => fix);
    expect(fixes({ id }, {})).toEqual([expect.stringContaining(`add \`id: ${id}\``)]);
    expect(fixes({ id }, { id: 'another0cluster0' })).toEqual([expect.stringContaining(`back to ${id}`)]);
    expect(fixes({}, { id })).toEqual([]);
  });

  it('fits other hosts and the next minor version, but no other cluster or ranges', () => {
    const misfits = (settings) =>
      misfitsOf(facts, surveyed('ha', { settings }).config).map(({ message }) => message);
    expect([misfits({}), misfits({ kubernetes: '1.34.3' })]).toEqual([[], []]);
    expect(misfits({ name: 'test' })).toEqual([expect.stringContaining('another cluster')]);
    expect(misfits({ kubernetes: '1.32.3', network: { podCidr: '10.32.0.0/16' } })).toEqual([
      expect.stringMatching(/^network.podCidr is/),
      expect.stringMatching(/^kubernetes is 1.32.3/),
    ]);
  });
});

describe('the commands', () => {
  it('restore leaves an empty folder empty for a damaged file, and asks before it uses a whole one', async () => {
    const { file } = await made();
    const dir = await scratch();
    await writeFile(`${file}.cut`, (await readFile(file)).subarray(0, 5000));
    expect(await slipway(['restore', `${file}.cut`, '--yes', '--dir', dir])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('.cut: this backup is damaged'),
    });
    expect(await readdir(dir)).toEqual([]);

    expect(await slipway(['restore', file, '--dir', join(dir, 'new/folder')])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(/2026-01-02 03:04 UTC[^]*--yes/),
    });
    expect(await readdir(dir)).toEqual([]);
  });

  it('backup wants a passphrase unless that is declined', async () => {
    const dir = await scratch();
    await writeFile(join(dir, 'cluster.yaml'), CONFIG);
    const run = await slipway(['backup', '--yes', '--dir', dir], { env: { SLIPWAY_BACKUP_PASSPHRASE: '' } });
    expect(run).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--no-encrypt') });
  });
});
