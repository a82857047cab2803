import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { Agent, createServer, get } from 'node:https';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { describe, expect, it, onTestFinished } from 'vitest';
import { haproxyConfig } from '../../phases/install/prep/haproxy-config.ts';
import { issue } from '../../src/access/pki/certificates.ts';
import { authority } from '../../src/access/pki/keys.ts';
import { scratch } from '../support/cli.ts';
import { findProgram, lacks } from '../support/needs.ts';
import { freePort } from '../support/sshd.ts';
import { keys } from './support.ts';

const ca = keys['ca.crt'];

/** Answers with its name, fails the paths in `failing`, and holds /watch open. */
async function apiServer(name, address) {
  const spec = { commonName: name, usages: ['server'], names: ['kubernetes'] };
  const master = { name, address, failing: [] };
  const server = createServer(await issue(authority(keys, 'ca'), spec), ({ url }, response) => {
    response.writeHead(master.failing.includes(url) ? 500 : 200).write(name);
    if (url !== '/watch') response.end();
  });
  await once(server.listen(6443, address), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(master, { server });
}

/** Real HAProxy before this many API servers, with a watch open on each. */
async function proxyFor(count, network) {
  const numbers = Array.from({ length: count }, (_, index) => index + 1);
  const masters = await Promise.all(numbers.map((n) => apiServer(`m${n}`, `127.64.${network}.${n}`)));
  const [dir, port] = [await scratch(), await freePort()];
  const [file, caFile] = [join(dir, 'haproxy.cfg'), join(dir, 'ca.crt')];
  await writeFile(caFile, ca);
  const config = haproxyConfig(`127.0.0.1:${port}`, masters, caFile);
  await writeFile(file, config.replace(/^ +(user|group) haproxy\n/gm, ''));
  const haproxy = execa(findProgram('haproxy'), ['-db', '-f', file], { reject: false });
  onTestFinished(async () => void (haproxy.kill('SIGKILL'), await haproxy));

  const call = (path) =>
    new Promise((resolve, reject) => {
      const options = { host: '127.0.0.1', port, path, ca, servername: 'kubernetes', agent: new Agent() };
      get(options, (response) => {
        const answer = { open: true };
        response.on('error', () => undefined).on('close', () => (answer.open = false));
        response.once('data', (name) => resolve(Object.assign(answer, { name: String(name) })));
      }).on('error', reject);
    });
  const answering = async () => {
    const answers = await Promise.all(Array.from({ length: 40 }, () => call('/')));
    return [...new Set(answers.map(({ name }) => name))].sort();
  };
  await expect.poll(answering).toEqual(masters.map(({ name }) => name));
  const watches = new Map();
  while (watches.size < count) {
    const watch = await call('/watch');
    watches.set(watch.name, watch);
  }
  const cut = () => [...watches].flatMap(([name, { open }]) => (open ? [] : name));
  return { masters, answering, cut };
}

describe.skipIf(lacks('haproxy'))('the API proxy', () => {
  it('steers new connections by readiness, and cuts none while it flaps', async () => {
    const { masters, answering, cut } = await proxyFor(3, 1);
    masters[0].failing = ['/readyz'];
    await expect.poll(answering).toEqual(['m2', 'm3']);
    for (const master of masters) master.failing = ['/readyz'];
    await expect.poll(answering).toEqual(['m1', 'm2', 'm3']);
    // A stall of etcd fails /livez too.
    masters[1].failing = ['/readyz', '/livez'];
    await sleep(8000);
    masters[1].failing = [];
    await expect.poll(answering).toEqual(['m2']);
    expect(cut()).toEqual([]);
  });

  it('cuts the connections to an API server that stays dead', async () => {
    const { masters, answering, cut } = await proxyFor(3, 2);
    masters[2].failing = ['/readyz', '/livez'];
    await expect.poll(cut).toEqual(['m3']);
    expect(await answering()).toEqual(['m1', 'm2']);
  });

  it('keeps to a lone API server that fails its checks', async () => {
    const { masters, answering, cut } = await proxyFor(1, 3);
    masters[0].failing = ['/readyz', '/livez'];
    let checks = 0;
    masters[0].server.on('request', ({ url }) => (checks += Number(url === '/livez')));
    // Four failures would mark it down, and the fifth check comes after that.
    await expect.poll(() => checks, { timeout: 70_000 }).toBeGreaterThan(4);
    expect(await answering()).toEqual(['m1']);
    expect(cut()).toEqual([]);
  });

  it('ends a new connection while no API server listens, and cuts no open one', async () => {
    const { masters, answering, cut } = await proxyFor(1, 4);
    const [{ server, address }] = masters;
    server.close();
    await expect.poll(() => answering().catch(({ code }) => code)).toBe('ECONNRESET');
    server.listen(6443, address);
    await expect.poll(answering).toEqual(['m1']);
    expect(cut()).toEqual([]);
  });
});
