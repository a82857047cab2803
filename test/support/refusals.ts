import { cp, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parseDocument } from 'yaml';
import { createKeys, saveKeys } from '../../src/access/pki/keys.ts';
import { COMMANDS } from '../../src/cli/command-table.ts';
import { readBackup } from '../../src/cluster/backup/read.ts';
import { writeBackup } from '../../src/cluster/backup/write.ts';
import { loadConfig } from '../../src/cluster/folder/load.ts';
import { editConfig } from '../../src/spec/file/edit.ts';
import { differences, folderCensus } from './census.ts';
import { scratch, slipway } from './cli.ts';
import { succeed } from './cluster.ts';

/** The same cluster by name, id and ranges, on other keys. */
async function lookAlike(file, dir) {
  const { manifest, folder, snapshot } = await readBackup(file, dir);
  const keys = Object.entries(await createKeys()).map(([name, text]) => ({ path: `pki/${name}`, text }));
  const contents = [
    ...keys,
    { path: 'snapshot.db', from: snapshot },
    { path: 'cluster.yaml', from: join(folder, 'cluster.yaml') },
  ];
  await writeBackup(`${file}.other`, { facts: manifest, contents, scratch: dir });
  return `${file}.other`;
}

/** Has every command refuse, or be declined, on an installed `small` lab, and holds the folder to being unchanged. */
export async function refusals(lab) {
  const aside = await scratch();
  const own = join(aside, 'own.backup');
  await succeed(lab, 'backup', '--no-encrypt', '--out', own);
  const other = await lookAlike(own, aside);
  const taken = join(lab.dir, 'inventory.ini');
  const { id, hosts } = await loadConfig(lab.dir);
  const [yaml, pki] = ['cluster.yaml', 'pki'].map((name) => join(lab.dir, name));

  const set = (values) => () => editConfig(lab.dir, values);
  const newId = set({ id: 'another0cluster0' });
  const swapped = set({ 'hosts.0.address': hosts[1].address, 'hosts.1.address': hosts[0].address });
  const noId = async () => {
    const document = parseDocument(await readFile(yaml, 'utf8'));
    document.delete('id');
    await writeFile(yaml, String(document));
  };
  const noKeys = () => rm(pki, { recursive: true });
  const wrongKeys = async () => (await noKeys(), saveKeys(pki, await createKeys()));
  const noConfig = () => rm(yaml);

  // Without --yes and with no terminal, a question is declined.
  const cases = [
    ['install --yes', /addresses are swapped/, swapped],
    ['install --yes --wipe worker-1', /addresses are swapped/, swapped],
    ['install --yes', `set \`id\` back to ${id}`, newId],
    ['install --yes', `add \`id: ${id}\``, noId],
    ['install --yes', `set \`id\` back to ${id}`, newId, noKeys],
    ['install --yes', `set \`id\` back to ${id}`, newId, wrongKeys],
    ['install --yes', /Set network.podCidr back/, set({ 'network.podCidr': '10.32.0.0/16' }), noKeys],
    ['install --yes --wipe master-1', /Leave the etcd hosts out/],
    ['install --wipe master-1', /are saved to/],
    [
      'install --prune',
      /nothing was changed/,
      set({ hosts: hosts.slice(0, 2).map(({ name, address, roles }) => ({ name, address, roles })) }),
    ],
    ['uninstall', /are saved to/],
    ['uninstall --yes', id, newId],
    [`restore ${own}`, /are saved to/],
    [`restore ${own}`, /nothing was changed/, noConfig, noKeys],
    [`restore ${own} --yes`, id, noId],
    [`restore ${other} --yes`, /another CA than the backup's/],
    [`restore ${other} --yes`, /another CA than the backup's/, noConfig, noKeys],
    ['backup --yes --no-encrypt', id, newId, noKeys],
    [`backup --out ${taken}`, /already there/],
    ['upgrade --yes --to 1.31.4', /1\.31\.4/],
    ['certs rotate --yes', id, newId, noKeys],
    ['certs rotate --yes', /addresses are swapped/, swapped],
    ['certs rotate --ca', /nothing was changed/],
    ['certs rotate --secrets-key --yes', id, newId],
    ['install --yes --readdress', /addresses are swapped/, swapped],
    ['reboot', /nothing was changed/],
    ['reboot --yes', id, newId],
    ['reboot --yes', /addresses are swapped/, swapped],
    ['stop', /nothing was changed/],
    ['stop --yes', id, newId],
    ['stop --yes', /addresses are swapped/, swapped],
    ['start --yes', id, newId],
    ['start --yes', /addresses are swapped/, swapped],
    ['check', id, newId, noKeys],
    ['plan', id, noId, noKeys],
    ['init', /./],
    [`import ${taken}`, /cluster\.yaml/],
    [`bundle --out ${taken}`, /already there/],
    [`gather --out ${taken}`, /already there/],
    [`kubeconfig ann --out ${taken}`, /inventory\.ini/],
    ['destroy', /./],
    ['image --yes', /./],
    ['playbook absent.yml', /absent\.yml/],
    ['demo --yes --topology ha', /./],
    ['lab up --topology ha', /./],
    ['lab stop nobody', /nobody/],
    ['lab start nobody', /nobody/],
  ];
  // These change nothing, or only pass on what the operator says. `lab down` asks only on a terminal.
  const exempt =
    'validate,status,doctor,inventory,replay,explain,completion,certs list,ssh,kubectl,tunnel,lab down'.split(
      ',',
    );
  const names = COMMANDS.map(({ group, usage }) => [group, usage.split(' ')[0]].filter(Boolean).join(' '));
  expect(
    names.filter(
      (name) => ![...exempt, ...cases.map(([line]) => line)].some((line) => line.startsWith(name)),
    ),
  ).toEqual([]);

  const copy = join(aside, 'folder');
  await mkdir(copy);
  for (const name of ['cluster.yaml', 'pki'])
    await cp(join(lab.dir, name), join(copy, name), { recursive: true });
  for (const [line, says, ...setUps] of cases) {
    for (const setUp of setUps) await setUp();
    const before = await folderCensus(lab.dir);
    const { exitCode, stdout, stderr } = await slipway(['--dir', lab.dir, '--plain', ...line.split(' ')]);
    const said = `${stdout}\n${stderr}`.replace(/\s+/g, ' ');
    expect.soft(exitCode, `${line}: ${said}`).toBeGreaterThan(0);
    expect.soft(said, line).toMatch(says);
    if (!line.includes('--wipe')) expect.soft(said, line).not.toMatch(/--wipe|no etcd member/);
    expect.soft(differences(before, await folderCensus(lab.dir)), line).toEqual([]);
    for (const name of await readdir(copy))
      await cp(join(copy, name), join(lab.dir, name), { recursive: true });
  }
}
