import { expect, it } from 'vitest';
import { slipway } from '../support/cli.ts';

it.each(['0', '2.5', 'lots'])('refuses SLIPWAY_PATIENCE=%s as bad input', async (SLIPWAY_PATIENCE) => {
  expect(await slipway(['status'], { env: { SLIPWAY_PATIENCE } })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('not a whole number from 1 to 100'),
  });
});
