import { createReadStream, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { MAX_DOCUMENT_BYTES } from '../../shared/documents/decode-text.ts';
import { readDocument } from '../../shared/documents/read-document.ts';
import { messageOf } from '../../shared/errors.ts';
import { commandOf, suitesIn, TESTS_PATHS, TestsFile } from '../../shared/policy/tests-file.ts';
import { namesCriterion } from '../../shared/proofs/names-criterion.ts';
import { matchesGlobs, PROOFS_FILE, ProofsFile, type Runner } from '../../shared/proofs/proofs-file.ts';
import type { Checkout } from './checkout.ts';
import { NotRecorded } from './not-recorded.ts';

/** A larger file under a glob is data, not a test. */
const MAX_TEST_BYTES = 16 * 1024 * 1024;

/** One runner's command, and the files for its `{files}`. */
export interface Tests {
  command: string;
  files: string[];
}

export async function readProofsFile({ root, files }: Checkout): Promise<ProofsFile> {
  if (!files.includes(PROOFS_FILE))
    throw new NotRecorded(`the pushed commit has no ${PROOFS_FILE} to say how tests run`);
  const bytes = await buffer(createReadStream(join(root, PROOFS_FILE), { end: MAX_DOCUMENT_BYTES })).catch(
    (error: unknown) => {
      throw new NotRecorded(`${PROOFS_FILE} cannot be read: ${messageOf(error)}`);
    },
  );
  const reading = readDocument(bytes, ProofsFile);
  if ('value' in reading) return reading.value;
  const problems = reading.problems.map(({ line, message }) => `${PROOFS_FILE}:${line}: ${message}`);
  throw new NotRecorded(problems.join('; '));
}

/** The command of each suite in the checkout's `tests.yaml`. A file with a mistake fails the row `policy:error`. */
export function readSuiteCommands({ root, files }: Checkout): string[] {
  const path = TESTS_PATHS.find((one) => files.includes(one));
  const reading = path && readDocument(Buffer.from(textOf(join(root, path))), TestsFile);
  return reading && 'value' in reading ? suitesIn(reading.value).map((suite) => commandOf([suite])) : [];
}

/** The tests that name each id. A file belongs to the first runner whose glob matches it. */
export function findTests({ root, files }: Checkout, runners: Runner[], ids: string[]): Map<string, Tests[]> {
  const found = new Map(ids.map((id): [string, Tests[]] => [id, []]));
  const unmatched = new Set(files);
  for (const { glob, command } of runners) {
    for (const file of [...unmatched].filter(matchesGlobs([glob]))) {
      unmatched.delete(file);
      const text = textOf(join(root, file));
      for (const [id, list] of found) {
        if (!text.includes(id) || !namesCriterion(text, id)) continue;
        const tests = list.find((known) => known.command === command);
        if (tests) tests.files.push(file);
        else list.push({ command, files: [file] });
      }
    }
  }
  return found;
}

export function textOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= MAX_TEST_BYTES ? readFileSync(path, 'utf8') : '';
}
