import { z } from 'zod';
import { Level, RESERVED_IDS } from './validator-file.ts';

/** `.outerlayer/policy.yaml`, or `.yml`. */
export const PolicySettings = z
  .strictObject({
    extends: z
      .literal('outerlayer:recommended@v1')
      .optional()
      .describe('The only preset. It changes nothing.'),
    validators: z
      .preprocess(withoutReservedIds, z.record(z.string(), Level).nullable())
      .optional()
      .describe("A level by validator id, in place of the level in that validator's file."),
  })
  .optional();

function withoutReservedIds(levels: unknown): unknown {
  if (typeof levels !== 'object' || levels === null || Array.isArray(levels)) return levels;
  return Object.fromEntries(Object.entries(levels).filter(([id]) => !RESERVED_IDS.includes(id)));
}
