import { CA_FILE, HEADER } from '../../../src/access/host/paths.ts';
import { PORTS } from '../../../src/spec/model.ts';

interface Master {
  name: string;
  address: string;
}

const server = ({ name, address }: Master, ...options: string[]) =>
  `  server ${[name, `${address}:${PORTS.api}`, ...options].join(' ')}`;

const checking = (path: string, caFile: string) => `  timeout connect 2s
  timeout check 4s
  timeout server 4h
  option httpchk GET ${path}
  default-server check-ssl verify required ca-file ${caFile} verifyhost kubernetes downinter 1s rise 1`;

/** While some are not ready, one of the others is drawn. The second round is reversed, which evens the odds. */
function steering(masters: Master[]): string[] {
  const some = `{ nbsrv(ready) lt ${masters.length} }`;
  const rule = ({ name }: Master) => `  use-server ${name} if ${some} { srv_is_up(ready/${name}) }`;
  return [
    ...masters.map((master) => `${rule(master)} { rand(${masters.length - 1}) eq 0 }`),
    ...masters.toReversed().map(rule),
  ];
}

/**
 * TCP passes through untouched, to a master that shows the cluster's certificate. Readiness only steers new
 * connections: a busy API server is often unready for a moment, and its clients would all list everything again.
 * Connections are cut when a master's host falls silent or its API server stays dead, and there is another to turn to.
 * A lone one is alive while it answers at all, since its own error tells a caller more than a closed connection.
 * With none alive, a connection ends at once: a kubelet starts no static pod until its calls have failed eleven times.
 */
export function haproxyConfig(bind: string, masters: Master[], caFile = CA_FILE): string {
  const several = masters.length > 1;
  const cutting = several ? ['tcp-ut 2s', 'on-marked-down shutdown-sessions'] : [];
  const api = [
    ...(several ? steering(masters) : ['  http-check expect status 200-599']),
    ...masters.map((master) => server(master, 'check inter 10s fastinter 3s fall 4', ...cutting)),
  ];
  const ready = `
backend ready
${checking('/readyz', caFile)}
${masters.map((master) => server(master, 'check inter 4s fastinter 1s fall 2')).join('\n')}
`;
  return `${HEADER}
global
  log stdout format short daemon notice
  maxconn 4000
  no strict-limits
  nbthread 1
  user haproxy
  group haproxy
  hard-stop-after 1h

listen api
  bind ${bind}
  mode tcp
  log global
  balance leastconn
  retries 3
  option redispatch 1
  option tcpka
  timeout client 4h
${checking('/livez', caFile)}
${api.join('\n')}
${several ? ready : ''}`;
}
