import { lacks } from '../../support/needs.ts';

export const cannotRun = lacks('qemu-system-x86_64', 'qemu-img', 'mke2fs', 'mmdebstrap', 'ssh', 'micromamba');

/** An emulated guest is some ten times slower than the machine under it. */
export const PATIENCE = process.env.SLIPWAY_PATIENCE ?? '10';
