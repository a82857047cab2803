import { ETCD_MEMBER } from '../../src/access/host/facts.ts';
import { KUBELET_CONF } from '../../src/access/host/paths.ts';
import { Fault } from '../../src/base/errors.ts';
import { inspection, when, type Action, type Host, type Install } from '../phase.ts';
import { wrongHost } from './ownership.ts';

/** For work on a cluster that is there: a host that has only been added to cluster.yaml takes an install. */
export const installedStep = (install: Install, host: Host): Action =>
  inspection('Check that it is installed', () => {
    const fault = wrongHost(install, host);
    if (fault) throw fault;
    const traces = [
      ...when(host.node, () => KUBELET_CONF),
      ...when(host.roles.includes('etcd'), () => ETCD_MEMBER),
    ];
    const { marker } = install.survey.facts(host);
    const serves = install.ownership.owns(marker) && host.roles.every((role) => marker.roles.includes(role));
    if (!serves || !traces.every((trace) => install.ownership.had(host, trace)))
      throw new Fault('cluster-not-installed', `${host.name} does not serve as ${host.roles.join(', ')} yet`);
  });
