import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { approverOf } from '../../phases/install/join/csrs.ts';
import { allowance, APPROVER_SCRIPT, joinerGroup } from '../../phases/install/master/approver.ts';
import { scratch } from '../support/cli.ts';
import { lacks } from '../support/needs.ts';

const SERVING = 'kubernetes.io/kubelet-serving';
const CLIENT = 'kubernetes.io/kube-apiserver-client-kubelet';
const NODES = { 'worker-1': '192.0.2.1', 'worker-10': '192.0.2.10' };

/** Runs the real script on one real request. kubectl's part, which the lab tests cover, is played by a file. */
async function approves(asked) {
  const { node = 'worker-1', signer = SERVING, names, group = 'system:nodes' } = asked;
  const { user = `system:node:${node}`, subject = `/O=system:nodes/CN=system:node:${node}` } = asked;
  const dir = await scratch();
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', join(dir, 'key')];
  const { stdout: pem } = await execa('openssl', [
    'req',
    '-new',
    ...key,
    '-subj',
    subject,
    ...(names ? ['-addext', `subjectAltName=${names}`] : []),
  ]);
  const words = [
    'csr-1',
    signer,
    encodeURIComponent(user),
    Buffer.from(`${pem}\n`).toString('base64'),
    encodeURIComponent(group),
  ];
  const allowed = Object.entries(NODES).map(([name, address]) => `${name} ${allowance(name, address)}`);
  const kubectl = `#!/bin/sh\ncase $1 in get) echo '${words.join(' ')}' ;; -n) echo '${allowed.join('\n')}' ;; *) echo "$*" ;; esac\n`;
  await writeFile(join(dir, 'kubectl'), kubectl, { mode: 0o755 });
  const { stdout } = await execa('sh', ['-c', APPROVER_SCRIPT.text], {
    env: { PATH: `${dir}:${process.env.PATH}` },
  });
  return stdout.includes('certificate approve -- csr-1');
}

const own = 'DNS:worker-1,IP:192.0.2.1';
const token = (node) => ({ signer: CLIENT, user: 'system:bootstrap:abcdef', group: joinerGroup(node) });

describe.skipIf(lacks('openssl'))('the approver', () => {
  it.each([
    ["a node's own names", { names: own }],
    ["a node's renewal", { signer: CLIENT }],
    ["a node's own token", token('worker-1')],
  ])('approves %s', async (_, asked) => expect(await approves(asked)).toBe(true));

  it.each([
    ['one name more', { names: 'DNS:worker-1,DNS:kubernetes.default,IP:192.0.2.1' }],
    ["another's address", { names: 'DNS:worker-1,IP:192.0.2.10' }],
    ['no names', {}],
    ['a node that is not in the inventory', { node: 'worker', names: 'DNS:worker,IP:192.0.2.1' }],
    ['one node asking as another', { names: own, user: 'system:node:worker-10' }],
    ["another node's token", token('worker-10')],
    ['a token that asks to serve', { ...token('worker-1'), signer: SERVING, names: own }],
    [
      'one group more',
      { signer: CLIENT, subject: '/O=system:masters/O=system:nodes/CN=system:node:worker-1' },
    ],
    ['another signer', { signer: 'kubernetes.io/kube-apiserver-client' }],
  ])('leaves %s pending', async (_, asked) => expect(await approves(asked)).toBe(false));

  it('takes an empty list as nothing to do', async () => {
    const dir = await scratch();
    await writeFile(join(dir, 'kubectl'), '#!/bin/sh\n[ "$1" = get ]\n', { mode: 0o755 });
    expect(
      await execa('sh', ['-c', APPROVER_SCRIPT.text], { env: { PATH: `${dir}:${process.env.PATH}` } }),
    ).toMatchObject({ exitCode: 0, stdout: '' });
  });
});

it.each([
  ['worker-1', { conditions: [{ type: 'Approved' }] }, /kube-controller-manager has not signed/],
  ['worker-1', { conditions: [{ type: 'Approved' }], certificate: 'LS0t' }, /no CSR/],
  ['worker-1', { conditions: [{ type: 'Denied' }] }, /no CSR/],
  ['worker-2', { conditions: [{ type: 'Approved' }] }, /no CSR/],
])('tells worker-1 what it waits for, when the CSR of %s is %j', async (node, status, reason) => {
  const list = async () => [{ spec: { username: `system:node:${node}` }, status }];
  expect(await approverOf({ api: () => ({ list }) })({}, { nodeName: 'worker-1' })).toMatch(reason);
});
