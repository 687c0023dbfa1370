import { z } from 'zod';

/** `.outerlayer/prepare.yaml`. */
export const PrepareFile = z.strictObject({
  run: z
    .string()
    .max(100_000)
    .refine((run) => run.trim() !== '' && !run.includes('\0'), 'expected a shell command, such as "npm ci"')
    .describe('Shell lines that install what the project needs. The first that fails ends the step.'),
  inputs: z
    .array(
      z
        .string()
        .min(1)
        .max(200)
        .regex(
          /^(?![/!])(?!(?:.*\/)?\.\.(?:\/|$))[^\\]*$/,
          'expected a path or a glob from the repository\'s root, with "/" between folders, and no ".." or leading "!"',
        ),
    )
    .max(100)
    .optional()
    .describe(
      'The files, folders or globs that the result depends on, besides those that the step reads. By default, the manifests and lock files.',
    ),
  rebuilt: z
    .array(z.string().min(1).max(200).regex(/[^!]/, 'expected a glob, such as "**/*.go"'))
    .max(100)
    .optional()
    .describe(
      'Globs for files that the step reads, and that each sandbox builds again. A change to one keeps the snapshot.',
    ),
});
export type PrepareFile = z.infer<typeof PrepareFile>;
