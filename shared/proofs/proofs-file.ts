import picomatch from 'picomatch';
import { z } from 'zod';

export const PROOFS_FILE = '.outerlayer-proofs.yaml';

const ShellLine = z.string().trim().min(1);

const Glob = z
  .string()
  .trim()
  .min(1)
  .max(500)
  .regex(/^(?!\/|\.\.\/)/, "expected a pattern from the repository's root, such as e2e/**/*.spec.ts");

const Runner = z.strictObject({ glob: Glob, command: ShellLine });
export type Runner = z.infer<typeof Runner>;

export const ProofsFile = z.strictObject({
  setup: z
    .array(ShellLine)
    .nullish()
    .transform((lines) => lines ?? []),
  runners: z.array(Runner).min(1).max(100),
});
export type ProofsFile = z.infer<typeof ProofsFile>;

/** Tests a path from the repository's root against runners' globs. */
export function matchesGlobs(globs: string[]): (path: string) => boolean {
  const matches = picomatch(globs, { dot: true });
  return (path) => matches(path);
}
