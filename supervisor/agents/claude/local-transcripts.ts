import { existsSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { UsageError } from '../../../shared/errors.ts';
import type { LocalTranscript } from '../agent.ts';
import { MAX_PROJECT_NAME, projectName, transcriptIdentity } from './transcript-identity.ts';

/** The transcript that a file name or a session id stands for, then those of its subagents. */
export function findTranscripts(session: string | undefined): LocalTranscript[] {
  const file = session === undefined ? newestOfThisFolder() : named(session);
  const subagents = join(file.replace(/\.jsonl$/, ''), 'subagents');
  const [own] = identified(file);
  if (!own) {
    throw new UsageError(
      `Expected a transcript named <session id>.jsonl, and got ${basename(file)}. Name it with letters, digits, "-" and "_".`,
    );
  }
  return [own, ...namesIn(subagents, true).flatMap((name) => identified(join(subagents, name)))];
}

function newestOfThisFolder(): string {
  const wanted = projectName(process.cwd());
  const files = projects()
    .filter((folder) => basename(folder).slice(0, MAX_PROJECT_NAME) === wanted.slice(0, MAX_PROJECT_NAME))
    .flatMap((folder) => namesIn(folder).map((name) => join(folder, name)));
  const file = newest(files.filter((path) => path.endsWith('.jsonl')));
  if (file) return file;
  throw new UsageError(
    `Claude Code has no session of ${process.cwd()}. Name a transcript file or a session id.`,
  );
}

function named(session: string): string {
  if (statSync(session, { throwIfNoEntry: false })?.isFile()) return resolve(session);
  const file = newest(projects().map((folder) => join(folder, `${session}.jsonl`)));
  if (file) return file;
  throw new UsageError(
    `"${session}" is neither a file nor a session in ${projectsFolder()}. Check the name.`,
  );
}

function identified(file: string): LocalTranscript[] {
  const below = file.lastIndexOf(`${sep}subagents${sep}`);
  const project = dirname(below === -1 ? file : file.slice(0, below));
  const identity = transcriptIdentity(join('project', file.slice(project.length)));
  return identity ? [{ ...identity, file }] : [];
}

function newest(files: string[]): string | undefined {
  return files
    .filter((file) => existsSync(file))
    .map((file) => ({ file, at: statSync(file).mtimeMs }))
    .sort((a, b) => b.at - a.at)[0]?.file;
}

function projects(): string[] {
  return namesIn(projectsFolder()).map((name) => join(projectsFolder(), name));
}

export function projectsFolder(): string {
  return join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'projects');
}

function namesIn(folder: string, recursive: boolean = false): string[] {
  return existsSync(folder) ? readdirSync(folder, { recursive, encoding: 'utf8' }).sort() : [];
}
