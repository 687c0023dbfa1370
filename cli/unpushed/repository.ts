import { resolve } from 'node:path';
import { Failure } from '../../shared/errors.ts';
import { cut, oneLine } from '../../shared/text.ts';
import { runGitSync } from '../git.ts';

/** File names and content need not be UTF-8, so git's text is held as one character to a byte. */
export const BYTES = 'latin1';

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

/** These keep the agent's hooks and settings, and the locks of a killed git, from affecting what is saved. */
const FLAGS = [
  '--no-optional-locks',
  '--literal-pathspecs',
  '-c',
  'core.hooksPath=/dev/null',
  '-c',
  'core.splitIndex=false',
];

interface RunOptions {
  input?: string;
  timeoutMs?: number;
}

/** Git in one working tree: a sandbox's, or that of a person who takes its work over. */
export class Repository {
  readonly folder: string;
  readonly #variables: Record<string, string>;

  constructor(folder: string, variables: Record<string, string> = {}) {
    this.folder = folder;
    this.#variables = variables;
  }

  run(args: string[], { input = '', timeoutMs }: RunOptions = {}): string {
    const { stdout, stderr, failure } = runGitSync([...FLAGS, ...args], {
      cwd: this.folder,
      env: { ...process.env, ...this.#variables },
      input: Buffer.from(input, BYTES),
      maxOutputBytes: MAX_OUTPUT_BYTES,
      timeoutMs,
    });
    if (failure !== undefined) throw new Failure(`git failed: ${cut(oneLine(stderr || failure), 600)}`);
    return stdout.toString(BYTES);
  }

  /** Undefined when git fails. */
  attempt(args: string[], options?: RunOptions): string | undefined {
    try {
      return this.run(args, options).trim();
    } catch {
      return undefined;
    }
  }

  line(...args: string[]): string {
    return this.run(args).trim();
  }

  /** The entries of a listing that git prints with `-z`. */
  list(...args: string[]): string[] {
    return this.run(args).split('\0').filter(Boolean);
  }

  commitOf(revision: string): string | undefined {
    return this.attempt(['rev-parse', '--quiet', '--verify', `${revision}^{commit}`]);
  }

  /** A commit is its own ancestor. */
  isAncestor(ancestor: string, descendant: string): boolean {
    return this.attempt(['merge-base', '--is-ancestor', ancestor, descendant]) !== undefined;
  }

  /** The place on disk of a file of git's own. */
  gitPath(name: string): string {
    return resolve(this.folder, readable(this.line('rev-parse', '--git-path', name)));
  }

  /** The place on disk of a path that git printed. */
  pathOf(name: string): Buffer {
    return Buffer.concat([Buffer.from(`${this.folder}/`), Buffer.from(name, BYTES)]);
  }

  /** The repository at a path that git printed. */
  within(name: string): Repository {
    return new Repository(resolve(this.folder, readable(name)));
  }
}

export function readable(name: string): string {
  return Buffer.from(name, BYTES).toString();
}
