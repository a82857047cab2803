import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { blueprintOf } from '../../../src/providers/cloud/driver/blueprint.ts';
import { cli, slipway } from '../../support/cli.ts';
import { KEYS, openTerminal } from '../../support/terminal.ts';
import { ctrl, wizard } from '../../tools/wizard/support.tsx';
import { clusterIn, DOUBLES, useCloud } from './support/harness.ts';

const cloud = useCloud(DOUBLES.linode);

async function onDisk(name, settings) {
  const cluster = clusterIn(cloud, name, settings);
  const save = () => writeFile(join(cluster.dir, 'cluster.yaml'), JSON.stringify(cluster.file));
  await mkdir(cluster.dir);
  await save();
  return { ...cluster, save, command: (...args) => slipway(['--dir', cluster.dir, ...args]) };
}

async function filesIn(dir) {
  const entries = await readdir(dir, { recursive: true, withFileTypes: true });
  const files = entries
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(
    await Promise.all(files.map(async (file) => [file, await readFile(file, 'utf8')])),
  );
}

test('the wizard shows whose account it is, offers what the API has, and adds up the cost', async () => {
  // The file is what points the wizard at the double.
  const { dir } = await onDisk('asked');
  const { type, sees, settled, screen, config } = await wizard({ dir });
  const retype = (text) => type(ctrl('u'), text, KEYS.enter);
  type(KEYS.enter);
  await sees(/us-ord +Chicago[^]*Linode user operator/);
  retype('us-west');
  expect(screen()).toContain('us-west is not a region that this account can use');
  retype('us-ord');
  type('\r\r\r\r\r', KEYS.down, KEYS.enter);
  await sees(/g6-standard-2 +2 CPUs, 4 GB, \$24 a month/);
  expect(screen()).not.toContain('nanode');
  type(KEYS.enter);
  retype('2');
  retype('g6-standard-4');
  await settled();
  await sees(/Which image[^]*debian-12/);
  type('\r\r');
  await settled();
  retype('192.0.2.0/24');
  type('\r\r');
  expect(await settled()).toBe('review');
  expect(screen().replace(/\s+/g, ' ')).toContain(
    'creates a network, a firewall, a load balancer, 3 masters (g6-standard-2), 2 workers (g6-standard-4), for $178 a month',
  );
  expect(config().cloud).toMatchObject({ ...cloud.settings, sshFrom: ['192.0.2.0/24'] });
  expect(JSON.stringify(config())).not.toContain(cloud.env.LINODE_TOKEN);
});

test('plan stops at the machines that do not exist yet, and ssh says that there are none', async () => {
  const { command } = await onDisk('planned');
  const [plan, ssh] = await Promise.all([
    command('plan', '--json'),
    command('ssh', 'master-1', '--', 'true'),
  ]);
  const summary = JSON.parse(plan.stdout.split('\n').at(-1));
  expect(summary).toMatchObject({ status: 'complete' });
  expect(summary.phases.map(({ id }) => id)).toEqual(['account', 'cloud', 'machines', 'inventory']);
  expect(ssh).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('no machine in us-ord') });
  expect(cloud.gate.writes).toBe(0);
});

test('stop does not call a cluster stopped whose machines it cannot find', async () => {
  const { command } = await onDisk('unfound');
  const { exitCode, stdout, stderr } = await command('stop', '--yes');
  expect([exitCode, stdout]).toEqual([1, '']);
  expect(stderr).toContain('no machine in us-ord');
});

test('the home screen plans a larger pool, and Esc leaves the file and the account alone', async () => {
  const { dir } = await onDisk('grown');
  await writeFile(join(dir, 'kubeconfig'), '');
  const [files, resources] = [await filesIn(dir), cloud.everything()];
  const terminal = openTerminal([...cli, '--dir', dir], { columns: 140, rows: 60 });
  await terminal.waitFor('has no machine of this cluster');
  terminal.type('a');
  await terminal.waitFor(/Which pool should grow[^]*› worker +0 machines/);
  terminal.type(`\r${ctrl('u')}0\r`);
  await terminal.waitFor('Give a whole number above that');
  terminal.type(`${ctrl('u')}2\r`);
  await terminal.waitFor(/Add worker-1, worker-2[^]*Provide the machine worker-2[^]*Enter run it/);
  terminal.type(KEYS.escape);
  await terminal.waitFor('q quit');
  terminal.type('q');
  expect([await terminal.exited, await filesIn(dir), cloud.everything()]).toEqual([0, files, resources]);
});

test('image removes its builder when it fails', async () => {
  const cluster = await onDisk('baking');
  const before = cloud.everything();
  // The builder is up, and then the cloud refuses to say where it is.
  cloud.account.refuses = /\/ips$/;
  const { exitCode, stdout } = await cluster
    .command('image', '--json')
    .finally(() => delete cloud.account.refuses);
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/"step":"Provide the machine builder-1","status":"changed"/);
  expect(cloud.everything()).toEqual(before);
});

test('destroy lists what it would delete, and deletes nothing unasked or that holds etcd', async () => {
  const before = cloud.everything();
  const cluster = await onDisk('doomed', { masters: 3 });
  await cluster.provision();
  const made = cloud.everything();
  cluster.file.cloud.pools[0].count = 1;
  await cluster.save();
  await rm(join(cluster.dir, 'cloud/known_hosts'));
  const files = await filesIn(cluster.dir);

  const [unasked, surplus] = await Promise.all([
    cluster.command('destroy'),
    cluster.command('destroy', '--surplus', '--yes'),
  ]);
  expect(unasked).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/machine master-3[^]*balancer[^]*network[^]*--yes/),
  });
  expect(surplus).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('quorum') });
  expect(cloud.everything()).toEqual(made);

  async function answering(name) {
    const terminal = openTerminal([...cli, '--dir', cluster.dir, '--plain', 'destroy']);
    await terminal.waitFor("type the cluster's name");
    terminal.type(`${name}\r`);
    return terminal.exited;
  }
  expect(await answering('y')).toBe(2);
  expect(cloud.everything()).toEqual(made);
  expect(await filesIn(cluster.dir)).toEqual(files);
  expect(await answering('doomed')).toBe(0);
  expect(cloud.everything()).toEqual(before);
  expect(await readFile(join(cluster.dir, 'cluster.yaml'), 'utf8')).toContain('doomed');
});

test('destroy names the account, the region and each volume, before it starts and in its JSON summary', async () => {
  const cluster = await onDisk('billed');
  await cluster.provision();
  const [volume] = cloud.addWorkloads(blueprintOf(cluster.config()).owner).data;
  const kept = `\\(${volume.split('/').at(-1)}\\) is kept.*--delete-volumes`;
  // The second time there is nothing to delete.
  for (const listed of ['NodeBalancer ccm-', 'nothing to delete']) {
    const { exitCode, stdout, stderr } = await cluster.command('destroy', '--yes', '--json');
    expect(exitCode).toBe(0);
    expect(stderr).toMatch(new RegExp(`operator.* in us-ord[^]*${listed}[^]*${kept}`));
    expect(JSON.parse(stdout.split('\n').at(-1)).notices).toMatchObject([
      { level: 'info', message: expect.stringMatching(/operator.* in us-ord/) },
      { level: 'warning', message: expect.stringMatching(kept) },
    ]);
  }
  expect((await cluster.command('destroy', '--yes', '--delete-volumes')).exitCode).toBe(0);
  expect(cloud.everything()).not.toContain(volume);
});

test('an image that the preflight refuses changes nothing', async () => {
  const cluster = await onDisk('refused', { size: 'huge' });
  const [writes, files] = [cloud.gate.writes, await filesIn(cluster.dir)];
  const { exitCode, stdout, stderr } = await cluster.command('image', '--json');
  expect(exitCode).toBe(1);
  expect(JSON.parse(stdout.split('\n').at(-1))).toMatchObject({ failures: [{ cause: 'cloud-not-offered' }] });
  expect(stderr).not.toContain('builder');
  expect([cloud.gate.writes, await filesIn(cluster.dir)]).toEqual([writes, files]);
});
