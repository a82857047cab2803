import { execFile, execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { availableParallelism, userInfo } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

export interface Endpoint {
  address: string;
  port: number;
}

const keygen = (path: string) =>
  promisify(execFile)('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', path]);

async function listening(address: string, onSocket?: (socket: Socket) => void) {
  const server = createServer(onSocket).listen(0, address);
  await once(server, 'listening');
  return { server, port: (server.address() as AddressInfo).port };
}

/** These processes and all below them. sshd's sessions leave its process group. */
function withDescendants(pids: number[]): Set<number> {
  const rows = execFileSync('ps', ['-e', '-o', 'pid=,ppid='], { encoding: 'utf8' }).trim().split('\n');
  const pairs = rows.map((row) => row.trim().split(/\s+/).map(Number) as [number, number]);
  const found = new Set(pids);
  for (const pid of found) for (const [child, parent] of pairs) if (parent === pid) found.add(child);
  return found;
}

/** Real hosts have processors of their own, so these leave one free for slipway. */
function apart(): string[] {
  const cores = availableParallelism();
  return ['nice', '-n', '19', ...(cores > 1 ? ['taskset', '-c', `1-${cores - 1}`] : [])];
}

/** Real sshd servers on loopback, each with an address and a host key of its own, and OpenSSH's default limits. */
export class Endpoints {
  readonly key: string;
  private readonly servers: ChildProcess[] = [];
  private keyMade?: Promise<unknown>;

  constructor(private readonly dir: string) {
    this.key = join(dir, 'key');
    if (userInfo().uid === 0) mkdirSync('/run/sshd', { recursive: true });
  }

  async sshd(address: string, kind: 'jump' | 'host'): Promise<Endpoint> {
    const hostKey = join(this.dir, `host-${address}`);
    await Promise.all([(this.keyMade ??= keygen(this.key)), keygen(hostKey)]);
    const { server: finder, port } = await listening(address);
    await once(finder.close(), 'close');
    const settings = [
      ...[`ListenAddress ${address}:${port}`, `HostKey ${hostKey}`, `AuthorizedKeysFile ${this.key}.pub`],
      ...['PidFile none', 'StrictModes no', 'PasswordAuthentication no', 'KbdInteractiveAuthentication no'],
      ...['PermitUserRC no', `SetEnv HOME=${this.dir}`],
    ].flatMap((setting) => ['-o', setting]);
    const [program = '', ...args] = [
      ...(kind === 'host' ? apart() : []),
      '/usr/sbin/sshd',
      '-De',
      '-f',
      '/dev/null',
      ...settings,
    ];
    const server = spawn(program, args, { stdio: ['ignore', 'ignore', 'pipe'] });
    this.servers.push(server);
    const [said] = (await once(server.stderr, 'data', { signal: AbortSignal.timeout(60_000) })) as [Buffer];
    if (!said.includes('Server listening')) throw new Error(`sshd did not start: ${said.toString()}`);
    server.stderr.resume();
    return { address, port };
  }

  /** Accepts connections, and never says a word. */
  async silent(address: string): Promise<Endpoint> {
    const { server, port } = await listening(address, (socket) =>
      socket.on('error', () => undefined).unref(),
    );
    server.unref();
    return { address, port };
  }

  /** Synchronous, so that it can run as the process exits. */
  stop(): void {
    const running = this.servers.splice(0).filter((one) => one.exitCode === null && one.signalCode === null);
    for (const pid of withDescendants(running.flatMap(({ pid }) => pid ?? []))) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // It ended by itself.
      }
    }
  }
}
