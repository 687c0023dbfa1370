import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { aboutKey, excerpt, type KeyPath } from '../../shared/documents/problem.ts';
import { readDocument } from '../../shared/documents/read-document.ts';
import type { FileProblem } from '../../shared/policy/policy.ts';
import { suitesIn, TESTS_PATHS, TestsFile } from '../../shared/policy/tests-file.ts';
import { listedSorter } from '../../shared/policy/test-paths.ts';
import type { Project } from '../init/project.ts';

const NO_REPORT =
  "it never mentions OUTERLAYER_TEST_REPORT; unless it prints TAP, uses Python's unittest, or has a script write a report to that path, the rows will fail";

/** Warnings about a `tests.yaml` that loads. */
export function reviewTestsFile(root: string, project: Project): FileProblem[] {
  const file = TESTS_PATHS.find((path) => project.exists(path));
  if (file === undefined) return [];
  const read = readDocument(readFileSync(join(root, file)), TestsFile);
  if ('problems' in read) return [];
  const about = (path: KeyPath, message: string | undefined): FileProblem[] =>
    message === undefined ? [] : [{ file, line: read.lineOf(path), message: aboutKey(path, message) }];
  const { suites } = read.value;
  return [
    ...suitesIn(read.value).flatMap(({ command, dir }, at) => {
      const path = suites ? ['suites', at] : [];
      const reports = /\b(OUTERLAYER_TEST_REPORT|unittest|manage\.py|tape?)\b/.test(
        command.replace(/^\s*#.*/gm, ''),
      );
      return [
        ...about([...path, 'command'], reports ? undefined : NO_REPORT),
        ...about([...path, 'dir'], dir && whyUnmatched(dir, project)),
      ];
    }),
    ...read.value.paths.flatMap((entry, at) => about(['paths', at], whyUnmatched(entry, project))),
  ];
}

function whyUnmatched(entry: string, { files }: Project): string | undefined {
  const sort = listedSorter([entry]);
  return files.some((path) => sort(path) !== undefined)
    ? undefined
    : `"${excerpt(entry)}" matches no file that git tracks`;
}
