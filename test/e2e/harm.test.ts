import { cp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { describe, expect, it } from 'vitest';
import { loadConfig } from '../../src/cluster/folder/load.ts';
import { editConfig } from '../../src/spec/file/edit.ts';
import { asRoot, census, differences } from '../support/census.ts';
import { scratch, slipway } from '../support/cli.ts';
import {
  causesOf,
  eventsOf,
  eventually,
  killWhen,
  kubectl,
  runJson,
  secretOf,
  succeed,
} from '../support/cluster.ts';
import { useLab } from '../support/lab.ts';
import { refusals } from '../support/refusals.ts';

const HOSTS = ['master-1', 'worker-1', 'worker-2'];

const unit = (path) =>
  `printf '[Service]\\nExecStart=/bin/sleep infinity\\n[Install]\\nWantedBy=multi-user.target\\n' >${path}`;

/** OS packages stay after an uninstall, so the hosts have them from the start. */
const EVERYWHERE = `apt-get -qq update; DEBIAN_FRONTEND=noninteractive apt-get -qq install haproxy openssl ethtool >/dev/null
  echo '# theirs' >>/etc/haproxy/haproxy.cfg
  mkdir -p /etc/etcd /var/lib/etcd/default/member /etc/containerd /etc/cni/net.d /opt/cni/bin
  echo theirs | tee /etc/etcd/etcd.conf /var/lib/etcd/default/member/db /opt/cni/bin/bridge /opt/cni/bin/firewall >/dev/null
  echo 'disabled_plugins = ["cri"]' >/etc/containerd/config.toml`;

const THEIRS = {
  'master-1': `${unit('/etc/systemd/system/etcd.service')}; systemctl -q enable etcd
    echo theirs >/usr/local/bin/etcdctl`,
  'worker-1': `${unit('/etc/systemd/system/etcd.service')}; systemctl -q enable --now etcd
    mkdir -p /var/lib/etcd/member /var/lib/cni/networks/podman '/var/log/containers/their app' /usr/lib/systemd/system/kubelet.service.d
    echo theirs | tee /usr/local/bin/etcd /usr/local/bin/kubectl /var/lib/cni/networks/podman/lock >/dev/null
    printf '[Service]\\nExecStart=\\nExecStart=/usr/bin/kubelet\\n' >/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf
    echo '{"cniVersion":"0.4.0","name":"theirs","plugins":[{"type":"theirs"}]}' >/etc/cni/net.d/05-theirs.conflist
    iptables -N CNI-FORWARD; iptables -A FORWARD -j CNI-FORWARD; iptables -A CNI-FORWARD -s 10.88.0.2 -j ACCEPT
    ip link add flannel.1 type bridge`,
  'worker-2': `${unit('/usr/lib/systemd/system/containerd.service')}; systemctl -q enable --now containerd
    echo theirs | tee /var/lib/containerd/meta.db /usr/local/bin/ctr >/dev/null
    # A lab host's root is an overlay, which cannot hold another.
    mkdir /var/lib/containerd/room /var/lib/slipway-containerd; mount --bind /var/lib/containerd/room /var/lib/slipway-containerd`,
};

/** What somebody adds while the cluster runs. */
const LATER = `echo theirs | tee /etc/etcd/later.conf /etc/cni/net.d/99-later.txt /opt/cni/bin/later >/dev/null
  touch -d 2026-01-01 /etc/etcd/later.conf /etc/cni/net.d/99-later.txt /opt/cni/bin/later`;

describe('hosts that hold what is not ours', () => {
  const lab = useLab('small');
  const everywhere = (options) => Promise.all(HOSTS.map((host) => census(lab, host, options)));
  let bare;
  const changes = async () =>
    (await everywhere()).flatMap((now, at) =>
      differences(bare[at], now).map((line) => `${HOSTS[at]} ${line}`),
    );
  const backups = async () =>
    (await readdir(join(lab.dir, 'backups'))).sort().map((name) => join(lab.dir, 'backups', name));

  it("installs beside other people's etcd, containerd, HAProxy and CNI files", async () => {
    await Promise.all(HOSTS.map((host) => asRoot(lab, host, `${EVERYWHERE}\n${THEIRS[host]}\n${LATER}`)));
    bare = await everywhere();
    await asRoot(lab, 'worker-1', 'rm /etc/etcd/later.conf /etc/cni/net.d/99-later.txt /opt/cni/bin/later');
    await succeed(lab, 'install');
    await asRoot(lab, 'worker-1', LATER);
    await kubectl(lab, 'create', 'secret', 'generic', 'treasure', '--from-literal=word=doubloon');
  });

  it('changes nothing, in the folder or on a host, with a command that is refused or declined', async () => {
    const before = await everywhere({ alive: true });
    await refusals(lab);
    const after = await everywhere({ alive: true });
    expect(before.flatMap((lines, at) => differences(lines, after[at]))).toEqual([]);
  });

  it('stops a run that was paused until another had taken its lock', async () => {
    const copy = await scratch();
    for (const part of ['cluster.yaml', 'pki', 'lab/id_ed25519', 'lab/known_hosts'])
      await cp(join(lab.dir, part), join(copy, part), { recursive: true });
    const first = lab.run(['certs', 'rotate', '--yes', '--json']);
    await new Promise((resolve) =>
      createInterface({ input: first.stdout }).on(
        'line',
        (line) => line.includes('"phase":"kubelet"') && resolve(),
      ),
    );
    const { pid } = JSON.parse(await readFile(join(lab.dir, '.lock'), 'utf8'));
    process.kill(pid, 'SIGSTOP');
    let issued;
    const certificates = () => asRoot(lab, 'master-1', 'sha256sum /etc/etcd/pki/* /etc/kubernetes/pki/*.crt');
    try {
      const other = { run: (args) => slipway(['--dir', copy, ...args]) };
      await eventually(async () => (await runJson(other, ['backup', '--no-encrypt'])).exitCode).toBe(0);
      issued = await certificates();
    } finally {
      process.kill(pid, 'SIGCONT');
    }
    const { failures } = eventsOf(await first).at(-1);
    expect([...new Set(failures.map(({ cause }) => cause))]).toEqual(['run-lock-lost']);
    expect(await certificates()).toBe(issued);
  });

  it('saves a stopped etcd, and leaves each host as it was before the install', async () => {
    await asRoot(lab, 'master-1', 'systemctl stop etcd');
    const { output } = await succeed(lab, 'uninstall');
    expect(output).toContain(`are saved to ${(await backups()).at(-1)}`);
    expect(await changes()).toEqual([]);
  });

  it('brings the cluster back from that backup, with its keys lost', async () => {
    await rm(join(lab.dir, 'pki'), { recursive: true });
    await succeed(lab, 'restore', (await backups()).at(-1));
    expect(await secretOf(lab, 'treasure')).toBe('doubloon');
  });

  it('says in the question when no backup can be made, and erases nothing if a promised one fails', async () => {
    await asRoot(lab, 'master-1', 'systemctl stop etcd; mv /var/lib/etcd/member/snap/db /root');
    expect((await lab.run(['uninstall'])).stderr).toMatch(/No backup of etcd's data can be made first/);
    await asRoot(lab, 'master-1', 'mv /root/db /var/lib/etcd/member/snap; systemctl start etcd');
    await rm(join(lab.dir, 'backups'), { recursive: true });
    await writeFile(join(lab.dir, 'backups'), '');
    const run = await runJson(lab, ['uninstall']);
    await rm(join(lab.dir, 'backups'));
    expect([causesOf(run), run.summary.changed]).toEqual([['backup-failed'], 0]);
  });

  it("ends a killed uninstall's commands before the next run's begin, and finishes the erasing", async () => {
    // Stopping the kubelet now takes long enough for the next run to meet it.
    const slow = `mkdir -p /run/systemd/system/kubelet.service.d
      printf '[Service]\\nExecStop=/bin/sh -c "touch /run/stopping; sleep 25"\\n' >/run/systemd/system/kubelet.service.d/slow.conf
      systemctl daemon-reload`;
    await asRoot(lab, 'worker-1', slow);
    const stopping = asRoot(
      lab,
      'worker-1',
      'timeout 120 sh -c "until [ -e /run/stopping ]; do sleep 0.2; done"',
    );
    const doomed = lab.run(['uninstall', '--yes', '--json']);
    await stopping;
    process.kill(JSON.parse(await readFile(join(lab.dir, '.lock'), 'utf8')).pid, 'SIGKILL');
    await doomed;
    const earlier = await asRoot(
      lab,
      'worker-1',
      "rm -r /run/systemd/system/kubelet.service.d; pgrep -f 'disable --no[w]'",
    );

    await killWhen(lab, ['install'], ({ step, host }) => step === 'Gather facts' && host === 'worker-1');
    expect(await asRoot(lab, 'worker-1', `ps -o pid= -p ${earlier.split('\n').join()} || true`)).toBe('');
    const plan = await runJson(lab, ['check']);
    expect(plan.summary.notices).toContainEqual(
      expect.objectContaining({
        message: expect.stringContaining('an earlier run began'),
        hosts: expect.arrayContaining(['worker-1']),
      }),
    );
    await succeed(lab, 'uninstall');
    expect(await changes()).toEqual([]);
  });

  // It comes last, since the boot gives their processes other ids than in the census.
  it('stops the rest, and leaves running two workers whose addresses are swapped', async () => {
    await succeed(lab, 'install');
    const file = join(lab.dir, 'cluster.yaml');
    const [text, { hosts }] = await Promise.all([readFile(file, 'utf8'), loadConfig(lab.dir)]);
    await editConfig(lab.dir, { 'hosts.1.address': hosts[2].address, 'hosts.2.address': hosts[1].address });
    const run = await runJson(lab, ['stop']);
    await writeFile(file, text);
    expect(run.exitCode).toBe(1);
    expect(run.summary.failures.flatMap((failure) => failure.hosts).sort()).toEqual(HOSTS.slice(1));
    for (const host of HOSTS.slice(1))
      expect(await asRoot(lab, host, 'systemctl is-active kubelet')).toBe('active');
    await expect(asRoot(lab, 'master-1', 'true')).rejects.toThrow();
    await succeed(lab, 'start');
  });
});
