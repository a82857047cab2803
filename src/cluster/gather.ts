import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { Header, Pack, ReadEntry } from 'tar';
import { ADMIN_CONF, CSR_APPROVER, MARKER } from '../access/host/paths.ts';
import { sh, type Script } from '../access/host/script.ts';
import { readKeyFiles, wholeKeys } from '../access/pki/keys.ts';
import { messageOf } from '../base/errors.ts';
import { clean } from '../base/text/clean.ts';
import { redact } from '../base/text/secrets.ts';
import { listJournals } from '../engine/journal.ts';
import { has, type Host } from '../spec/model.ts';
import type { Cluster } from './cluster.ts';

const JOURNALS = 5;
const LINES = 2000;
const UNITS = [
  'etcd',
  'containerd',
  'slipway-containerd',
  'kubelet',
  'slipway-api-proxy',
  'slipway-balancer',
  'slipway-keepalived',
  'slipway-network',
  'slipway-routes',
  CSR_APPROVER,
  'slipway-reclaimer',
  'slipway-renew',
  'slipway-snapshot',
];

// Nothing here reads a key, a kubeconfig, a Secret, a process's arguments or the log of a user's pod.
const SYSTEM = sh`
  cat /etc/os-release ${MARKER}; uname -a; date -u; uptime; free -m; df -h -x overlay -x tmpfs
  ip -brief address; ip route; ss -lntup; systemctl --failed --no-pager; iptables-save`;
const KUBECTL = sh`kubectl --kubeconfig ${ADMIN_CONF} --request-timeout=10s`;

function sourcesOf(host: Host): Record<string, Script> {
  const journal = (unit: string) => sh`journalctl -q --no-pager -o short-iso -b -n ${LINES} -u ${unit}`;
  const pod = (name: string) => sh`
    log=$(ls -t /var/log/pods/kube-system_${name}-*/*/*.log 2>/dev/null | head -n 1)
    [ -z "$log" ] || tail -n ${LINES} "$log"`;
  const control = has(host, 'master') ? ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] : [];
  return {
    'system.txt': SYSTEM,
    ...Object.fromEntries(UNITS.map((unit) => [`${unit}.log`, journal(unit)])),
    ...Object.fromEntries([...control, 'kube-proxy', 'coredns'].map((name) => [`${name}.log`, pod(name)])),
    ...(has(host, 'master') && {
      'cluster.txt': sh`[ ! -f ${ADMIN_CONF} ] || ${KUBECTL} get nodes,csr,pods,events -A -o wide`,
    }),
  };
}

export interface Gathered {
  /** By path in the archive. */
  files: Map<string, string>;
  unreachable: { host: string; reason: string }[];
}

/** What somebody needs to see why an install failed, with every secret that slipway knows of hidden. */
export async function gather(cluster: Pick<Cluster, 'folder' | 'machine' | 'model'>): Promise<Gathered> {
  const { folder, model } = cluster;
  const gathered: Gathered = { files: new Map(), unreachable: [] };
  // Reading the keys is what tells `redact` of the one that has no telltale shape.
  wholeKeys(await readKeyFiles(folder.pki));
  const keep = (path: string, text: string) => text.trim() && gathered.files.set(path, redact(clean(text)));

  keep('cluster.yaml', await readFile(folder.config, 'utf8'));
  for (const journal of (await listJournals(folder.journals)).slice(-JOURNALS)) {
    keep(`journal/${basename(journal)}`, await readFile(journal, 'utf8'));
  }
  const fromHost = async (host: Host) => {
    try {
      for (const [name, script] of Object.entries(sourcesOf(host))) {
        const bounded = sh`set +e; { ${script}; } 2>&1 | cut -c 1-4000 | tail -n 3000`;
        keep(
          `hosts/${host.name}/${name}`,
          (await cluster.machine(host).attempt({}, bounded, { timeoutMs: 60_000 })).stdout,
        );
      }
    } catch (error) {
      gathered.unreachable.push({ host: host.name, reason: messageOf(error) });
      keep(`hosts/${host.name}/ssh.log`, messageOf(error));
    }
  };
  await Promise.all(model.hosts.map(fromHost));
  return gathered;
}

const ARCHIVE_VERSION = 1;

export function archive(cluster: string, time: Date, gathered: Map<string, string>): Promise<Buffer> {
  const manifest = `${JSON.stringify({ version: ARCHIVE_VERSION, cluster, time })}\n`;
  const files = new Map([['manifest.json', manifest], ...gathered]);
  const pack = new Pack({ gzip: true });
  for (const [path, text] of files) {
    const content = Buffer.from(text);
    const entry = new ReadEntry(
      new Header({ path, type: 'File', mode: 0o600, size: content.length, mtime: new Date() }),
    );
    pack.add(entry);
    entry.end(content);
  }
  return pack.end().concat();
}
