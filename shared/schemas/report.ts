import { z } from 'zod';

const Figures = z.object({
  /** How many items were made. */
  items: z.int(),
  /** How many of those have had a build that came to a verdict, and for how many that was a pass. */
  built: z.int(),
  passedFirstBuild: z.int(),
  /** How many items were merged, whenever they were made. */
  merged: z.int(),
  /** What agents and judges spent. */
  costUsd: z.number(),
  /** Null while nothing was built. */
  passedFirstBuildShare: z.number().nullable(),
  /** Null while nothing was merged, as is the next. */
  costPerMergedUsd: z.number().nullable(),
  /** From an item's making. */
  medianMinutesToMerge: z.number().nullable(),
});
export type Figures = z.infer<typeof Figures>;

/** A check or a test, with the number of commits at which it failed, and at which it passed only when run again. */
export const Trouble = z.object({
  repository: z.string(),
  name: z.string(),
  failures: z.int(),
  flakes: z.int(),
});
export type Trouble = z.infer<typeof Trouble>;

export const Report = Figures.extend({
  since: z.iso.datetime(),
  repository: z.string().optional(),
  /** The same figures for each day, in UTC. */
  days: z.array(Figures.extend({ day: z.iso.date() })),
  /** The most troublesome come first. */
  checks: z.array(Trouble),
  tests: z.array(Trouble),
});
export type Report = z.infer<typeof Report>;

export const Budget = z.object({
  /** Null for no budget. */
  dailyUsd: z.number().min(0).max(1_000_000).nullable(),
  /** In the last 24 hours. */
  spentUsd: z.number(),
});
export type Budget = z.infer<typeof Budget>;
