import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { Criterion } from '../../shared/schemas/evidence.ts';
import { lazy } from '../lazy.ts';
import { readUserText } from './user-files.ts';

export interface DraftOptions {
  bodyFile?: string;
  criteria?: string;
  refactor?: boolean;
}

export function withDraftOptions(command: Command): Command {
  return withTextOptions(command).option('--refactor', 'it changes no behaviour, so it needs no new test');
}

export function withTextOptions(command: Command): Command {
  return command
    .option('--body-file <file>', 'a file that describes the work')
    .option(
      '--criteria <file>',
      'the acceptance criteria, one on each line or as a Markdown, JSON or YAML list',
    );
}

/** Reads the files of a new item. Call it before anything is started, so that a bad file costs nothing. */
export async function readDraft({
  bodyFile,
  criteria,
  refactor,
}: DraftOptions): Promise<{ body: string; criteria: Criterion[]; refactor?: boolean }> {
  return {
    refactor,
    body: bodyFile === undefined ? '' : await readUserText(bodyFile),
    criteria: criteria === undefined ? [] : await (await lazy.documents()).readCriteriaFile(criteria),
  };
}

/** A URL as it is, and a path made absolute, since the control plane runs in another folder. */
export function repositoryLocation(pathOrUrl: string): string {
  const isUrl = /^[^/]+:/.test(pathOrUrl) && !existsSync(pathOrUrl);
  return isUrl ? pathOrUrl : resolve(pathOrUrl);
}
