import { imageRef } from '../../src/artifacts/versions.ts';
import type { Install } from '../../src/cluster/install.ts';
import type { Host } from '../../src/cluster/model.ts';
import { stretched } from '../../src/engine/patience.ts';
import type { Step, StepContext, Verdict, Wait } from '../../src/engine/types.ts';
import type { Facts } from '../../src/host/facts.ts';
import { unitLog } from '../../src/host/logs.ts';
import { ETC, HEADER, PROXY_ENV } from '../../src/host/paths.ts';
import { sh } from '../../src/host/script.ts';
import { daemonUnit, serviceStep } from '../../src/host/service.ts';
import { fetching } from '../downloads.ts';
import { proxyFile } from './proxy.ts';

export const ASIDE = '/opt/slipway/bin';

/** Where the host's containerd lives. Beside Docker's, it keeps out of every usual place. */
export function runtimeOf({ otherContainerd: aside }: Pick<Facts, 'otherContainerd'>) {
  const unit = aside ? 'slipway-containerd' : 'containerd';
  const place = (path: string) =>
    aside && /\/(containerd[^/]*|ctr|runc)$/.test(path) ? path.replace(/.*\//, `${ASIDE}/`) : path;
  const socket = `/run/${unit}/containerd.sock`;
  return {
    unit,
    place,
    socket,
    root: `/var/lib/${unit}`,
    state: `/run/${unit}`,
    config: aside ? `${ETC}/containerd.toml` : '/etc/containerd/config.toml',
    ctr: sh`${place('/usr/local/bin/ctr')} --connect-timeout ${`${stretched(2)}s`} -a ${socket} -n k8s.io`,
  };
}

/** Version 2 is the one format that every supported containerd reads. */
export function containerdConfig(
  facts: Pick<Facts, 'otherContainerd' | 'userNamespace'>,
  pause: string,
): string {
  const { root, state, socket, place } = runtimeOf(facts);
  const cri = 'plugins."io.containerd.grpc.v1.cri"';
  const confined = ['restrict_oom_score_adj', 'disable_hugetlb_controller', 'disable_apparmor'];
  return `${HEADER}
version = 2
root = "${root}"
state = "${state}"

[grpc]
address = "${socket}"

[${cri}]
sandbox_image = "${pause}"
${facts.userNamespace ? confined.map((name) => `${name} = true\n`).join('') : ''}
[${cri}.containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"

[${cri}.containerd.runtimes.runc.options]
BinaryName = "${place('/usr/local/sbin/runc')}"
SystemdCgroup = true

[${cri}.cni]
bin_dir = "/opt/cni/bin"
conf_dir = "/etc/cni/net.d"

[${cri}.registry]
config_path = "/etc/containerd/certs.d"
`;
}

async function health(install: Install, context: StepContext, host: Host): Promise<Verdict> {
  const { ctr, socket } = runtimeOf(install.facts(host));
  const { stdout, stderr } = await install
    .machine(host)
    .attempt(context, sh`[ -S ${socket} ] && ${ctr} plugins ls id==cri`);
  return /grpc.*\bok\b/.test(stdout) || stderr.trim() || 'containerd does not serve the CRI yet';
}

export function containerdStep(install: Install, host: Host): Step[] {
  const machine = install.machine(host);
  const facts = install.facts(host);
  const { unit, config, place } = runtimeOf(facts);
  const wait: Wait = {
    title: 'Wait for containerd',
    seconds: 60,
    check: (context) => health(install, context, host),
    investigate: (context, seconds) => unitLog(machine, context, unit, seconds),
    normal: ['net-cni-missing'],
  };
  const service = daemonUnit(unit, 'containerd, for Kubernetes', {
    Type: 'notify',
    ExecStart: `${place('/usr/local/bin/containerd')} --config ${config}`,
    Environment: `PATH=${facts.otherContainerd ? `${ASIDE}:` : ''}/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin`,
    EnvironmentFile: PROXY_ENV,
    // Containers outlive a restart.
    KillMode: 'process',
    Delegate: 'yes',
    LimitNOFILE: 1048576,
    TasksMax: 'infinity',
    OOMScoreAdjust: facts.userNamespace ? undefined : -999,
  });
  const step = serviceStep(machine, {
    title: 'Run containerd',
    unit,
    files: [
      { path: config, content: containerdConfig(facts, imageRef('pause', install.release)) },
      proxyFile(install),
      service,
    ],
    beforeKubeadm: true,
    // A new host lengthens NO_PROXY, which is not worth a restart; a new proxy is.
    quiet: [PROXY_ENV],
    inputs: async (context) => [
      (await install.artifacts.program('containerd', install.arch(host), fetching(context))).sha256,
      JSON.stringify(install.config.proxy),
    ],
    roll: (context, restart) =>
      install.rolls.containerd.take(context, {
        what: 'containerd',
        host,
        peers: [],
        health: (peer) => health(install, context, peer),
        restart,
        gate: wait,
      }),
  });
  return [step, wait];
}
