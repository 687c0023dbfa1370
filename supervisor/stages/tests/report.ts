import { buffer } from 'node:stream/consumers';
import type { CapturedOutput } from '../../logs/captured-output.ts';
import type { Sandbox } from '../../sandboxes/sandbox.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import { BadReport, parseJunit, type TestCase } from './junit.ts';
import { isTap, parseTap } from './tap.ts';

export const MAX_REPORT_MIB = 32;
const MAX_REPORT_FILES = 10_000;

/** Reads the report at `path`: one file, or a folder of `.xml` files as Surefire and Gradle write. Throws `BadReport`. */
export async function readReport(
  sandbox: Sandbox,
  path: string,
  redactor: Redactor,
): Promise<TestCase[] | 'missing'> {
  const listed = await sandbox.list(path, MAX_REPORT_FILES + 1);
  if (listed.length > MAX_REPORT_FILES)
    throw new BadReport(`is a folder of more than ${MAX_REPORT_FILES} files`);
  const files = listed.filter((file) => file.path.endsWith('.xml')).map((file) => `${path}/${file.path}`);
  let maxBytes = MAX_REPORT_MIB * 2 ** 20;
  let xml = '';
  for (const name of files.length > 0 ? files : [path]) {
    const file = await sandbox.get(name, { maxBytes });
    if (file.kind === 'missing' || (file.kind === 'refused' && file.reason.includes('a folder,')))
      return 'missing';
    if (file.kind === 'refused') {
      throw new BadReport(
        file.reason.includes('the limit is')
          ? `is larger than ${MAX_REPORT_MIB} MiB`
          : `cannot be read: ${file.reason}`,
      );
    }
    const bytes = await buffer(file.content);
    maxBytes -= bytes.length;
    xml += new TextDecoder().decode(bytes);
  }
  return parseReport(xml, (text) => redactor.text(text));
}

/** For a command that wrote no report, and may have printed TAP. */
export function readPrintedReport(output: CapturedOutput, redactor: Redactor): TestCase[] | 'missing' {
  const text = output.text();
  if (!isTap(text)) return 'missing';
  if (output.isCut)
    throw new BadReport(`is missing, and the printed TAP is larger than ${MAX_REPORT_MIB} MiB`);
  return parseTap(text, (part) => redactor.text(part));
}

/** JUnit XML may quote TAP, so that comes first. */
export function parseReport(text: string, mask?: (text: string) => string): TestCase[] {
  return /^\s*</.test(text) || !isTap(text) ? parseJunit(text, mask) : parseTap(text, mask);
}
