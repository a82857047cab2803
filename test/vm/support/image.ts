import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { debianMirror } from '../../../src/access/artifacts/packages/debian-mirror.ts';
import { cacheDir } from '../../../src/base/files.ts';
import { shellCommand } from '../../../src/base/text/quote.ts';
import { FILL_REPOSITORY } from '../../../src/providers/lab/scripts/image.ts';
import { root } from '../../support/cli.ts';

export const script = (name) => readFileSync(join(root, 'test/vm/scripts', name), 'utf8');

export function asRoot(...argv) {
  const sudo = ['sudo', '-n', '--preserve-env=http_proxy,https_proxy,no_proxy', '--'];
  const [command, ...args] = [...(process.getuid() === 0 ? [] : sudo), ...argv];
  return execa(command, args, { stdin: 'ignore' });
}

const INSTALLED = [
  'linux-image-cloud-amd64,systemd,systemd-sysv,systemd-resolved,libpam-systemd,udev,dbus,kmod,apparmor',
  'openssh-server,sudo,iproute2,procps,ufw,firewalld,network-manager,dnf,rpm,createrepo-c',
];
const SERVED = 'haproxy ethtool openssl nfs-common nfs-ganesha nfs-ganesha-vfs mmdebstrap';
/** apt will not fetch these together. */
const RIVALS = 'systemd-timesyncd chrony';

const RECIPE = [
  '--mode=root',
  '--variant=minbase',
  '--architectures=amd64',
  `--include=${INSTALLED.join(',')}`,
  '--dpkgopt=force-unsafe-io',
  '--dpkgopt=path-exclude=/usr/share/doc/*',
  '--dpkgopt=path-exclude=/usr/share/man/*',
  '--dpkgopt=path-exclude=/usr/share/locale/*',
  `--customize-hook=packages='${SERVED}' rivals='${RIVALS}'\n${FILL_REPOSITORY}`,
  `--customize-hook=${script('finish-image.sh')}`,
  `--customize-hook=chroot "$1" ${shellCommand(['sh', '-c', script('make-rpms.sh')])}`,
  'trixie',
];

export const CACHE = `${cacheDir()}-vm`;

/** The folder with the guest's disk, kernel and initrd. It is built once for each recipe. */
export async function guestImage() {
  const image = join(CACHE, createHash('sha256').update(JSON.stringify(RECIPE)).digest('hex').slice(0, 12));
  if (existsSync(image)) return image;
  process.stderr.write(`Building the guest's disk in ${image}. This happens once.\n`);
  const draft = join(CACHE, 'draft');
  const tree = join(draft, 'root');
  const remove = (path) => asRoot('rm', '-rf', '--one-file-system', '--', path);
  await remove(draft);
  await mkdir(draft, { recursive: true, mode: 0o755 });
  const mirror = await debianMirror();
  // The build's mounts and processes end with it.
  const contained = ['unshare', '--mount-proc', '--pid', '--fork', '--kill-child'];
  await asRoot(...contained, 'mmdebstrap', ...RECIPE, tree, ...(mirror ? [mirror] : []));
  await asRoot('mke2fs', '-q', '-t', 'ext4', '-d', tree, join(draft, 'disk'), '16G');
  await remove(tree);
  await asRoot('chown', '-R', String(process.getuid()), draft);
  await rename(draft, image);
  return image;
}
