import { cp, mkdir, readdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { assembleImage, packImage } from '../../src/access/artifacts/archive/image.ts';
import { openDebian } from '../../src/access/artifacts/packages/debian.ts';
import { obtain } from '../../src/access/artifacts/store/store.ts';
import { cacheDir } from '../../src/base/files.ts';
import { LAB_KUBERNETES } from '../../src/providers/lab/settings.ts';
import { editConfig } from '../../src/spec/file/edit.ts';
import { PORTS } from '../../src/spec/model.ts';
import { imagePlace, imageRef, releaseOf } from '../../src/spec/values/versions.ts';
import { asRoot } from '../support/census.ts';
import { scratch } from '../support/cli.ts';
import { causesOf, kubectl, runJson, succeed } from '../support/cluster.ts';
import { useLab } from '../support/lab.ts';
import { withEnv } from '../support/upstream.ts';

/** kube-router cannot be had here. This store has an image of its name that is healthy, and enforces nothing. */
async function storeWithStandIn() {
  const release = releaseOf(LAB_KUBERNETES);
  const cache = await scratch();
  const [from, shelf] = [cacheDir(), cache].map((root) => join(root, 'artifacts/packages'));
  await mkdir(shelf, { recursive: true });
  for (const name of await readdir(from)) await symlink(join(from, name), join(shelf, name));
  await obtain(
    join(shelf, `kube-router-${imagePlace('kube-router', release).tag}-amd64.oci.tar`),
    {},
    async (job) => {
      const { tree } = await openDebian('trixie', join(from, 'apt'), {})(['busybox-static'], job);
      await cp(join(tree, 'usr/bin/busybox'), join(job.scratch, 'busybox'));
      const members = [
        { path: 'busybox', from: join(job.scratch, 'busybox') },
        // Preflight knows the port's holder by the name of its binary.
        { path: 'kube-router', from: join(job.scratch, 'busybox') },
        { path: 'healthz', mode: 0o644, text: 'ok' },
      ];
      const run = {
        Entrypoint: [
          '/busybox',
          'sh',
          '-c',
          `exec -a httpd /kube-router -f -p 127.0.0.1:${PORTS.policyHealth}`,
        ],
      };
      const parts = await assembleImage({ name: 'kube-router', arch: 'amd64', members, run }, job);
      return packImage(imageRef('kube-router', release), 'amd64', { version: '0', ...parts }, job);
    },
  );
  return cache;
}

describe('network.policy', () => {
  const lab = useLab('single');

  it('is refused by a source that has no enforcer', async () => {
    await succeed(lab, 'install');
    await editConfig(lab.dir, { 'network.policy': true });
    const { summary } = await runJson(lab, ['install']);
    expect([summary.changed, summary.failures]).toMatchObject([
      0,
      [{ evidence: expect.stringContaining('kube-router') }],
    ]);
  });

  it('fails Verification unless a denied connection is denied', async () => {
    const stocked = withEnv(lab, { SLIPWAY_CACHE: await storeWithStandIn() });
    expect(causesOf(await runJson(stocked, ['install']))).toEqual(['net-policy-unenforced master-1']);
    expect(await kubectl(lab, 'get', 'validatingadmissionpolicies', '-o', 'name')).toBe('');

    // The test does the enforcer's work: while there is a policy, nothing reaches the pods that it selects.
    let running = true;
    const enforcing = (async () => {
      let selected = '';
      for (; running; await sleep(500)) {
        const now = (await kubectl(lab, 'get', 'netpol', '-n', 'kube-system', '-o', 'name'))
          ? await kubectl(
              lab,
              'get',
              'pods',
              '-A',
              '-l',
              'slipway.io/trial=policy',
              '-o',
              'jsonpath={..podIP}',
            )
          : '';
        const [verb, addresses] = now ? ['-I', now] : ['-D', selected];
        if (Boolean(now) === Boolean(selected)) continue;
        await asRoot(lab, 'master-1', `iptables ${verb} FORWARD -d ${addresses.split(' ')} -j DROP`);
        selected = now;
      }
    })();
    await succeed(stocked, 'install').finally(() => ((running = false), enforcing));
  });
});
