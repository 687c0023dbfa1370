/**
 * The parts that a command loads only when it needs them, on a host and inside a sandbox. Each brings a package
 * that would slow every command's start. `test/bench/start-up.bench.ts` measures what each saves.
 */
export const lazy = {
  /** zod and the YAML and Markdown parsers. */
  documents: () => import('./input/user-documents.ts'),
  /** zod, the YAML parser and execa. */
  proofs: () => import('./proofs/index.ts'),
  /** zod and the secret scanner. */
  transcripts: () => import('./sync-transcripts.ts'),
  /** The same, and execa. */
  checkout: () => import('./takeover/checkout.ts'),
  /** execa, as for the next two. */
  git: () => import('./git.ts'),
  gh: () => import('./open-pr/with-gh.ts'),
  unpushed: () => import('./unpushed/actions.ts'),
};
