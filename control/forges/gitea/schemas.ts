// The fields of Gitea's replies that we read.
import { z } from 'zod';

/** Go writes an empty list as null. */
export function listOf<Entry>(entry: z.ZodType<Entry>): z.ZodType<Entry[]> {
  return z
    .array(entry)
    .nullable()
    .transform((entries) => entries ?? []);
}

/** Gitea writes times in its server's zone. In UTC they sort as text. */
const Time = z.iso.datetime({ offset: true }).transform((time) => new Date(time).toISOString());
/** A browser sends CRLF. Gitea on SQLite also keeps a NUL, which PostgreSQL refuses. */
const Text = z.string().transform((text) => text.replaceAll('\r\n', '\n').replaceAll('\0', '\uFFFD'));
const Label = z.object({ name: Text });

export const User = z.object({ id: z.int(), login: z.string() });
export const Repository = z.object({ id: z.int(), name: z.string(), owner: User });
export type Repository = z.infer<typeof Repository>;

export const MergeSettings = z.object({
  allow_merge_commits: z.boolean(),
  allow_squash_merge: z.boolean(),
  allow_rebase: z.boolean(),
});

export const Issue = z.object({
  id: z.int(),
  number: z.int(),
  title: Text,
  body: Text,
  state: z.string(),
  html_url: z.string(),
  labels: listOf(Label),
  pull_request: z.object({}).nullish(),
  user: User.nullish(),
  updated_at: Time,
});

const Written = z.object({ id: z.int(), user: User.nullish(), body: Text });

export const Comment = Written.extend({
  created_at: Time,
  /** Set on a comment that a migration brought in, whose `user` is whoever ran the migration. */
  original_author: z.string().optional(),
});
export type Comment = z.infer<typeof Comment>;

/** For the type `label`, `body` is "1" when the label was set, and empty when it was taken off. */
export const TimelineEntry = Written.extend({
  type: z.string(),
  label: Label.nullish(),
  created_at: Time,
  updated_at: Time,
});

export const Review = Written.extend({ state: z.string(), comments_count: z.int(), submitted_at: Time });

/** `position` is the line in the new file, and 0 for a line that only the old file has. */
export const LineComment = Written.extend({ path: Text, position: z.int(), created_at: Time });

/** `label` is the branch. `ref` is too, until the branch is deleted. */
const Side = z.object({
  label: z.string(),
  sha: z.string(),
  repo_id: z.int(),
  repo: z.object({ owner: User }).nullish(),
});

export const Pull = z.object({
  id: z.int(),
  number: z.int(),
  title: Text,
  body: Text,
  state: z.enum(['open', 'closed']),
  merged: z.boolean(),
  merge_commit_sha: z.string().nullish(),
  draft: z.boolean().optional(),
  html_url: z.string(),
  head: Side,
  base: Side,
});
export type Pull = z.infer<typeof Pull>;

export const Refs = z.tuple([z.object({ object: z.object({ sha: z.string() }) })]);

export const Statuses = z
  .object({
    statuses: listOf(z.object({ id: z.int(), context: Text, status: z.string(), description: Text })),
  })
  .transform(({ statuses }) => statuses);
