/** What a member asks for when they make an item, a batch or a schedule. */
import { z } from 'zod';
import { PRIORITIES } from '../priority.ts';
import { RepositoryName } from './accounts.ts';
import { Criteria } from './evidence.ts';
import { AgentChoices, Overrides } from './settings.ts';

export const Title = z.string().trim().min(1).max(256);
export const MAX_BODY_LENGTH = 65_536;
export const Body = z.string().max(MAX_BODY_LENGTH);

export const Priority = z.enum(PRIORITIES);

/** The items that must be merged before an item is built. */
export const After = z.array(z.int32().positive()).max(100);

/** A glob over the names of the linked repositories. */
export const RepositoryGlob = z.string().trim().min(1).max(200);

/** What the items of a batch have in common. */
export const CommonOrder = z.strictObject({
  title: Title,
  body: Body.default(''),
  criteria: Criteria.default([]),
  /** False keeps every automation away from this item. */
  automations: z.boolean().default(true),
  /** True says that nobody would answer, so that `outerlayer ask` fails at once. */
  unattended: z.boolean().default(false),
  /** True says that it changes no behaviour, so it needs no new test. An issue's label `refactor` does too. */
  refactor: z.boolean().default(false),
  overrides: Overrides.default({}),
  /** By default that of the issue's label, or else `normal`. */
  priority: Priority.optional(),
  after: After.default([]),
  /** True puts it into the merge queue once it is proven. The key needs `pulls.merge`. */
  autoMerge: z.boolean().default(false),
  /** True also asks for the build. The key needs `builds.request`. */
  build: z.boolean().default(false),
  /** For that build. */
  choices: AgentChoices.default({}),
});
export type CommonOrder = z.infer<typeof CommonOrder>;

export const ItemOrder = CommonOrder.extend({
  repository: RepositoryName,
  title: Title.optional(),
  /** An issue on the repository's forge, which supplies the title, body and criteria that are not given. */
  issue: z.int32().positive().optional(),
  /** True keeps the factory's other repositories out of this item's claims. */
  alone: z.boolean().default(false),
  /** The only other repositories that its claims hold. */
  also: z.array(RepositoryName).max(100).default([]),
});
export type ItemOrder = z.infer<typeof ItemOrder>;

export const BatchOrder = CommonOrder.extend({ each: RepositoryGlob });
export type BatchOrder = z.infer<typeof BatchOrder>;

/** What is left out stays as it is. */
export const ItemEdit = z
  .strictObject({
    title: Title,
    body: Body,
    criteria: Criteria,
    priority: Priority,
    after: After,
    autoMerge: z.boolean(),
  })
  .partial();
export type ItemEdit = z.infer<typeof ItemEdit>;
