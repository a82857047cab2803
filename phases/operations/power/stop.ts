import { soon } from '../../../src/access/host/boot.ts';
import { scriptStep } from '../../../src/access/host/machine.ts';
import { CSR_APPROVER, TIMERS } from '../../../src/access/host/paths.ts';
import { runtimeOf } from '../../../src/access/host/runtime.ts';
import { sh } from '../../../src/access/host/script.ts';
import type { Switches } from '../../../src/cluster/power.ts';
import { CLOUD_WAIT } from '../../../src/providers/cloud/driver/steps.ts';
import { has } from '../../../src/spec/model.ts';
import { init } from '../../install/init/index.ts';
import { RECLAIMER } from '../../install/master/reclaimer.ts';
import {
  after,
  inspection,
  when,
  type Action,
  type Host,
  type HostPhase,
  type Install,
  type Model,
  type Phase,
} from '../../phase.ts';
import { haltPods } from '../../steps/halt.ts';
import { installedStep } from '../../steps/installed.ts';
import { wrongHost } from '../../steps/ownership.ts';

declare module '../../ids.ts' {
  interface OtherPhases {
    pods: true;
    halt: true;
    power: true;
  }
}

export interface StopOrder {
  switches?: Switches;
  /** The names of the hosts that are off already. */
  off: string[];
  /** Switch off machines that only their owner can switch on again. */
  powerOff?: boolean;
}

const TIMER_UNITS = [...Object.values(TIMERS), CSR_APPROVER, RECLAIMER].map((name) => `${name}.timer`);

function podsStep(install: Install, host: Host): Action {
  const facts = install.survey.facts(host);
  const idle = sh`! systemctl -q is-active kubelet && ! ${runtimeOf(facts).ctr} tasks ls | grep -q RUNNING`;
  return scriptStep(
    install.machine(host),
    'Stop the pods',
    'stop the kubelet, and then every pod',
    idle,
    haltPods(facts),
  );
}

const unitsStep = (install: Install, host: Host, title: string, units: string[]): Action =>
  scriptStep(
    install.machine(host),
    title,
    `stop ${units.join(', ')}, until the next start or boot`,
    sh`! systemctl -q is-active ${units}`,
    sh`for unit in ${units}; do ! systemctl cat "$unit" >/dev/null 2>&1 || systemctl stop "$unit"; done; sync`,
  );

function powerStep(install: Install, host: Host, switches?: Switches): Action {
  const title = 'Switch the machine off';
  if (!switches)
    return scriptStep(install.machine(host), title, `power off ${host.name}`, sh`false`, soon('poweroff'));
  return {
    title,
    check: () => Promise.resolve(`stop the machine of ${host.name}, and keep its disk`),
    apply: (context) =>
      context.until({
        title: 'Wait for the machine to stop',
        ...CLOUD_WAIT,
        check: () => switches.switchOff(host.name),
      }),
  };
}

/** Applications go first, while the API still serves them; then the control plane, and etcd last. */
export function stopPhases({ switches, off, powerOff }: StopOrder): Phase[] {
  const ours = new Set<string>();
  const isOff = (_: Install, { name }: Host) => off.includes(name);
  // These answered as another cluster's host, or as another host of this one.
  const mistaken: Host[] = [];
  const isSpared = (install: Install, host: Host) =>
    install.locks.refusals.size > 0 || mistaken.some(({ name, critical }) => critical || name === host.name);
  const common = { moot: (install: Install, host: Host) => !ours.has(host.name) || isSpared(install, host) };
  const workers = (model: Model) => model.nodes.filter((node) => !has(node, 'master'));
  const check: HostPhase = {
    id: 'check',
    title: 'Health Check',
    column: 'Check',
    groundwork: true,
    hosts: (model) => model.hosts,
    needs: (model) => after('init', model.hosts),
    moot: (install, host) => !install.survey.reached(host),
    onStart(install, host) {
      if (wrongHost(install, host)) mistaken.push(host);
    },
    steps: (install, host) => [
      installedStep(install, host),
      inspection('Check that no other run is at work', () => {
        for (const refusal of install.locks.refusals.values()) throw refusal;
        ours.add(host.name);
      }),
    ],
  };
  const pods: HostPhase = {
    ...common,
    id: 'pods',
    title: 'Pods',
    column: 'Pods',
    hosts: (model) => [...workers(model), ...model.masters],
    needs: (model, host) => [
      ...after('check', model.hosts),
      ...when(has(host, 'master'), () => after('pods', workers(model))),
    ],
    steps: (install, host) => [
      ...when(has(host, 'master'), () => unitsStep(install, host, 'Stop the timers', TIMER_UNITS)),
      podsStep(install, host),
    ],
  };
  const halt: HostPhase = {
    ...common,
    id: 'halt',
    title: 'etcd',
    column: 'etcd',
    hosts: (model) => model.etcd,
    needs: (model) => after('pods', model.nodes),
    steps: (install, host) => [
      unitsStep(install, host, 'Stop etcd', [...(has(host, 'master') ? [] : TIMER_UNITS), 'etcd']),
    ],
  };
  const power: HostPhase = {
    id: 'power',
    title: 'Power',
    column: 'Power',
    hosts: (model) => model.hosts.toSorted((a, b) => Number(a.nfs) - Number(b.nfs)),
    // The others unmount their volumes as they shut down.
    needs: (model, host) => [
      ...after('halt', model.etcd),
      ...when(host.nfs, () =>
        after(
          'power',
          model.hosts.filter(({ nfs }) => !nfs),
        ),
      ),
    ],
    // A machine of ours that does not answer is switched off too.
    moot: (install, host) =>
      isSpared(install, host) || (switches ? isOff(install, host) : !ours.has(host.name)),
    steps(install, host) {
      const sync = inspection('Write the caches to disk', (context) =>
        install.machine(host).run(context, sh`sync`),
      );
      return [...when(ours.has(host.name), () => sync), powerStep(install, host, switches)];
    },
  };
  return [{ ...init, moot: isOff }, check, pods, halt, ...when(switches ?? powerOff, () => power)];
}
