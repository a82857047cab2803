import { ETC } from '../../../src/access/host/paths.ts';
import { daemonUnit, serviceStep } from '../../../src/access/host/service.ts';
import { bothCas } from '../../../src/access/pki/keys.ts';
import { has, LOCAL_API, WEB_PORTS, type Host } from '../../../src/spec/model.ts';
import type { Action, Uses } from '../../phase.ts';
import { haproxyConfig } from './haproxy-config.ts';

export interface Proxy {
  title: string;
  unit: string;
  description: string;
  bind: string;
  /** It is the one that passes ports 80 and 443 on, if the host has to. */
  web: boolean;
}

/** The PROXY protocol tells the ingress who is calling. The limit keeps connections free for the API. */
function webSection(install: Uses<'model' | 'survey'>, port: number): string {
  const servers = install.model.ingress.map(
    (host) => `  server ${host.name} ${install.survey.address(host)}:${port}\n`,
  );
  return `
listen web-${port}
  bind :${port}
  mode tcp
  log global
  maxconn 1500
  balance leastconn
  retries 3
  option redispatch 1
  timeout connect 2s
  timeout client 30m
  timeout server 30m
  default-server send-proxy-v2 init-addr libc,none check inter 3s fastinter 1s downinter 500 rise 1 fall 2
${servers.join('')}`;
}

export function haproxyStep(
  install: Uses<'keys' | 'machine' | 'model' | 'survey'>,
  host: Host,
  proxy: Proxy,
): Action {
  const { title, unit, description, bind, web } = proxy;
  // Where the ingress runs on the host itself, it has these ports.
  const more =
    web && host.web && !host.ingress ? WEB_PORTS.map((port) => webSection(install, port)).join('') : '';
  const path = `${ETC}/${unit}.cfg`;
  const masters = install.model.masters.map((master) => ({
    name: master.name,
    address: install.survey.address(master),
  }));
  const service = {
    Type: 'notify',
    ExecStart: `/usr/sbin/haproxy -Ws -f ${path}`,
    ExecReload: [`/usr/sbin/haproxy -c -q -f ${path}`, '/bin/kill -USR2 $MAINPID'],
    KillMode: 'mixed',
    SuccessExitStatus: 143,
  };
  const files = [
    { path, content: haproxyConfig(bind, masters) + more },
    daemonUnit(unit, description, service),
  ];
  const cas = bothCas(install.keys);
  return serviceStep(install.machine(host), {
    title,
    unit,
    files,
    inputs: cas === undefined ? undefined : () => Promise.resolve([cas]),
    reloads: true,
    reloadedLater: bind === LOCAL_API,
  });
}

export const apiProxyStep = (install: Uses<'keys' | 'machine' | 'model' | 'survey'>, host: Host): Action =>
  haproxyStep(install, host, {
    title: 'Run the local API proxy',
    unit: 'slipway-api-proxy',
    description: "This node's way to the Kubernetes API",
    bind: LOCAL_API,
    web: !has(host, 'lb'),
  });
