import { stopPhases } from '../../../phases/operations/power/stop.ts';
import { loadCluster } from '../../cluster/locate.ts';
import { hostsThatAre, switchesOf } from '../../cluster/power.ts';
import { confirm } from '../shared/confirm.ts';
import { exitCodeOf, runJob } from '../shared/run.ts';
import { commandLine } from '../terminal/command-line.ts';
import type { CommonOptions, Previewed } from '../terminal/options.ts';

export async function run(options: CommonOptions & Previewed & { powerOff?: boolean }): Promise<number> {
  const { powerOff, dryRun: dry } = options;
  const config = await loadCluster(options.dir);
  const switches = await switchesOf(config, options.dir);
  const off = await hostsThatAre(config, switches, 'off', 'missing');
  const machines = switches
    ? 'Its machines are switched off, and keep their disks.'
    : powerOff
      ? 'Its machines are switched off, and slipway cannot switch them on again.'
      : 'Its machines stay on.';
  const billing = config.cloud.provider === 'linode' ? ' Linode charges for them all the same.' : '';
  if (!dry)
    await confirm(options, `This stops every pod of ${config.name}, and its API. ${machines}${billing}`);
  const summary = await runJob(options, config, {
    command: 'stop',
    phases: stopPhases({ switches, off, powerOff }),
    dry,
  });
  if (summary.status === 'complete' && !dry && !options.json)
    process.stdout.write(`${config.name} is stopped. To bring it back: ${commandLine(options, 'start')}\n`);
  return exitCodeOf(summary);
}
