import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { loadConfig, validateConfig } from '../../../src/cluster/folder/load.ts';
import { loadDraft, saveDraft } from '../../../src/tools/wizard/draft.ts';
import { writePlan } from '../../../src/tools/wizard/folder.ts';
import { planOf } from '../../../src/tools/wizard/form/plan.ts';
import { rolesIn } from '../../../src/tools/wizard/hosts/role-words.ts';
import { cluster } from '../../spec/support.ts';
import { scratch } from '../../support/cli.ts';
import { KEYS } from '../../support/terminal.ts';
import { ctrl, paste, TO_HOSTS, TO_REVIEW, wizard } from '../../tools/wizard/support.tsx';

const { down, up, enter, escape, tab } = KEYS;
const seats = (config) => config.hosts.map(({ name, roles }) => `${name} ${roles.join('+')}`);

async function changing(settings) {
  const dir = await scratch();
  const config = cluster({ id: 'abcdefgh', kubernetes: '1.33.4', ...settings });
  writeFileSync(join(dir, 'cluster.yaml'), stringify(config));
  return wizard({ dir });
}

function pressEnterUntil({ type, store }, id) {
  for (let left = 25; left > 0 && store.get().at !== id; left--) type(enter);
  expect(store.get().at).toBe(id);
}

describe('with several masters', () => {
  const THREE = `${TO_HOSTS}192.0.2.11-13\r\r\r\r`;

  it("offers a virtual IP, and refuses a host's own address", async () => {
    const { type, screen, store, dir } = await wizard();
    type(THREE);
    expect(screen()).toMatch(/That of master-1[^]*While master-1 is down/);
    type(down, '\r192.0.2.12\r');
    expect(screen()).toMatch(/Which virtual IP[^]*192.0.2.12 is the address of/);
    type(KEYS.backspace, '0\r\r\r', down.repeat(4));
    expect(screen()).toContain('kubectl connects at 192.0.2.10, whichever master is down');
    await writePlan(store.get());
    expect((await validateConfig(dir)).api).toEqual({ virtualIp: '192.0.2.10', names: [] });
  });

  it('offers a load balancer in its place', async () => {
    const { type, config } = await wizard();
    type(THREE, down, '\r192.0.2.10\r', escape, escape, down, '\rlb.example.com:8443\r');
    expect(config().api).toEqual({ endpoint: 'lb.example.com:8443', names: [] });
  });
});

describe('a trial, or production', () => {
  it('takes one host to the review in 14 Enters, the address included', async () => {
    const { type, store, config } = await wizard();
    type(enter.repeat(8), '192.0.2.1', enter.repeat(6));
    expect([store.get().at, config().security, config().network.policy]).toEqual([
      'review',
      undefined,
      undefined,
    ]);
  });

  it('sets hardening, policies and snapshots, and goes on to the permanent ranges', async () => {
    const { type, screen, store, config } = await wizard();
    type(TO_HOSTS, '192.0.2.1\r\r\r\r', down);
    expect(screen()).toMatch(/CIS[^]*kube-router[^]*hourly[^]*survive no failure/);
    type(enter);
    expect([store.get().at, config()]).toMatchObject([
      'ranges',
      {
        security: { profile: 'cis' },
        network: { policy: true },
        snapshots: { schedule: 'hourly', keep: 24 },
      },
    ]);
  });
});

describe('starting from cluster.yaml', () => {
  const OWN = [
    { security: { profile: 'cis' }, api: { virtualIp: '192.0.2.200' } },
    { network: { policy: true }, snapshots: { keep: 9 }, api: { endpoint: 'lb.example.com' } },
    { proxy: { https: 'http://me:hunter22@proxy.example.com:3128', noProxy: ['.example.com'] } },
    { proxy: { http: 'http://proxy.example.com' }, artifacts: { source: 'packages', peers: false } },
    {
      proxy: { https: 'http://proxy.example.com', hosts: false },
      artifacts: { source: 'mirror', url: 'https://m.example.com', registry: 'm.example.com', ca: 'ca.pem' },
    },
  ];

  it.each(OWN)('keeps these settings, also through a draft from before they were asked (%#)', async (own) => {
    const session = await changing(own);
    const { store, dir, config } = session;
    pressEnterUntil(session, 'review');
    expect(config()).toEqual(await loadConfig(dir));

    await saveDraft(store.get());
    const path = join(dir, '.draft.json');
    const draft = JSON.parse(readFileSync(path, 'utf8'));
    expect(JSON.stringify(draft)).not.toContain('hunter22');
    const { context } = store.get();
    for (const answers of [draft.answers, { cloud: 'none', name: 'demo', kubernetes: '1.33.4' }]) {
      writeFileSync(path, JSON.stringify({ ...draft, answers }));
      expect(planOf({ context, answers: (await loadDraft(context)).answers }).config).toEqual(config());
    }
  });

  it('shows what changes, at the review and before it replaces the file', async () => {
    const session = await changing({ security: { profile: 'cis' } });
    pressEnterUntil(session, 'purpose');
    session.type(up);
    pressEnterUntil(session, 'review');
    expect(session.screen()).toMatch(/\n - security:\n - {3}profile: cis\n/);
    expect(session.screen()).toMatch(/turns\s+off\s+swap[^]*firewall\s+settings\./);
    session.type(enter);
    expect(session.screen()).toMatch(/Replace what[^]*- {3}profile: cis/);
  });
});

it('comes back to the row of a changed section, and shows the diff', async () => {
  const { type, screen, store } = await wizard();
  type(TO_HOSTS, '192.0.2.1\r', TO_REVIEW, down, '\r\rprod\r\r');
  expect(screen()).toMatch(/› Cloud[^]*- name: cluster\n \+ name: prod/);
  type(enter);
  expect([store.get().at, store.get().outcome]).toEqual(['cloud', undefined]);
});

describe("a table's Role column", () => {
  it.each([
    ['Control Plane', 'master'],
    ['control-plane,master', 'master'],
    ['Master node + etcd', 'master etcd'],
    ['k8s worker 2', 'worker'],
    ['Load balancer', 'lb'],
    ['NFS server', 'nfs'],
    ['', 'worker'],
  ])('reads %j', (cell, roles) => {
    expect(rolesIn(cell)).toEqual({ roles: roles.split(' ') });
  });

  it.each([
    ['cells', paste('Name\tIP\tRole\na\t192.0.2.1\tworker\nb\t192.0.2.2\tControl plane\nc\t192.0.2.3\t')],
    ['unmarked cells', 'Name\tRole\tIP\ra\tworker\t192.0.2.1\rb\tControl plane\t192.0.2.2\rc\t\t192.0.2.3\r'],
    ['CSV', paste('name,ip,roles\na,192.0.2.1,worker\nb,192.0.2.2,master,etcd\nc,192.0.2.3,node')],
    [
      'kubectl',
      paste(
        'NAME  ROLES          INTERNAL-IP\na     <none>         192.0.2.1\nb     control-plane  192.0.2.2\nc     <none>         192.0.2.3',
      ),
    ],
  ])('gives the roles, from %s', async (_, keys) => {
    const { type, config, screen } = await wizard();
    type(TO_HOSTS, keys);
    expect(screen()).toContain('Took the roles');
    type(TO_REVIEW);
    expect(seats(config())).toEqual(['a worker', 'b master+etcd', 'c worker']);
  });

  it('guesses at no other word', async () => {
    const { type, screen, store } = await wizard();
    type(
      TO_HOSTS,
      paste('| Host | IP | Role |\n|-|-|-|\n| a | 192.0.2.1 | master |\n| b | 192.0.2.2 | Database |'),
    );
    expect(screen()).toContain('"database" is not a role');
    type(TO_REVIEW);
    expect([store.get().at, screen()]).toEqual(['roles', expect.stringContaining('b has no role')]);
  });
});

it('completes a path on Tab as far as it is certain, and lists the rest', async () => {
  const { type, screen, store, dir } = await wizard();
  mkdirSync(join(dir, 'my keys'));
  for (const name of ['prod.pem', 'proof.pem', '.hidden']) writeFileSync(join(dir, 'my keys', name), '');
  type(enter.repeat(6), down, enter, `my${tab}${tab}`);
  expect(store.get().line.text).toBe('my keys/pro');
  expect(screen()).toMatch(/prod.pem +proof.pem\n[^]*Tab complete/);
  type(`x${tab}`);
  expect(screen()).toContain('No file starts like that');
  type(ctrl('u'), `${dir}/my${tab}prod${tab}`, enter);
  expect(store.get()).toMatchObject({ at: 'jump', answers: { key: join(dir, 'my keys/prod.pem') } });
});
