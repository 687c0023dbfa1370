import { AWAITING_ANSWER } from '../claims/reason.ts';
import { hasEnded } from '../claims/status.ts';
import type { Criterion, Row, RowItem } from '../schemas/evidence.ts';
import type { Artifact, Item, Patch } from '../schemas/items.ts';
import { counted, cut, oneLine, printable, shellQuoted } from '../text.ts';
import { acceptanceText } from './acceptance.ts';
import { isFailing, mutantLines } from './mutants.ts';
import { isNoteworthy, isTestRow } from './test-rows.ts';

const MAX_TEXT_LENGTH = 2000;
const MAX_TESTS_SHOWN = 5;
export const NO_ISOLATION =
  "A build of this item ran with no isolation. It could read its runner's key, and so record any result.";
/** Follows the name of a test or of a check's item. */
export const ON_BASE_TOO = '(fails on the base too)';
/** On plain git a pull request is only in our records, so users know it as a branch. */
export const BRANCH_STATES = { open: 'not merged', merged: 'merged', closed: 'deleted' };

export const WORST_FIRST: Row['state'][] = ['fail', 'waiting', 'accepted', 'not_checkable', 'pass'];

/** Words of one style, which a renderer joins with spaces. Any of them may be a user's. */
export type Span = string | { code: string };
export type Line = (Span | false | undefined)[];

export interface Entry {
  subject: 'row' | 'proof row' | 'failing item' | 'criterion' | 'artifact' | 'finding';
  state?: Row['state'];
  line: Line;
  details: Line[];
  /** Lines of a program's output, shown as they are. */
  output?: string[];
  /** An address that has passed the schema `Link`. */
  link?: string | undefined;
}

export interface Section {
  title: string;
  /** A failing item belongs to the row before it. */
  entries: Entry[];
}

/** What the evidence says, in the order that the comment and the terminal both show it. */
export function outline(item: Item): Section[] {
  const rows = WORST_FIRST.flatMap((state) =>
    item.rows.filter((row) => row.state === state && row.code !== AWAITING_ANSWER),
  );
  const isExposed = item.claims.some(({ isolation }) => isolation === 'hooks');
  const sections: Section[] = [
    { title: 'Warning', entries: isExposed ? [{ subject: 'row', line: [NO_ISOLATION], details: [] }] : [] },
    { title: 'The agent asks', entries: questionEntries(item) },
    { title: 'Checks', entries: rows.flatMap((row) => rowEntries(row, item)) },
    {
      title: item.criteriaByAgent ? 'Criteria (written by the agent)' : 'Criteria',
      entries: item.criteria.map(criterionEntry),
    },
    {
      title: 'Work that was not pushed',
      entries: [...unpushedWorkOf(item).map((patch) => patchEntry(patch, item)), ...keptEntries(item)],
    },
    { title: 'Artifacts', entries: item.artifacts.map(artifactEntry) },
    { title: 'Findings (not part of the verdict)', entries: item.findings.map(findingEntry) },
  ];
  return sections.filter(({ entries }) => entries.length > 0);
}

/** The spans that have something to show, each as one printable line of bounded length. */
export function spansOf(line: Line): { text: string; isCode: boolean }[] {
  return line
    .flatMap((span) => span || [])
    .map((span) => ({
      text: oneLine(printable(cut(typeof span === 'string' ? span : span.code, MAX_TEXT_LENGTH))),
      isCode: typeof span !== 'string',
    }))
    .filter(({ text }) => text !== '');
}

function rowEntries(row: Row, item: Item): Entry[] {
  const { id, state, level, name, text, reason, log, link, next, output, items = [] } = row;
  const failing = items.filter(({ result }) => result !== 'pass');
  const tally =
    failing.length > 0
      ? `${failing.length} of ${counted(items.length, 'item')} failed`
      : `${counted(items.length, 'item')} passed`;
  const notes = [
    id,
    level === 'info' && 'info',
    items.length > 0 && !isTestRow(id) && tally,
    row.reportedByBuild && 'reported by the build',
  ].filter(Boolean);
  const entry: Entry = {
    subject: id.startsWith('proof:') ? 'proof row' : 'row',
    state,
    line: [name && `${name}:`, text, `(${notes.join(', ')})`],
    details: [
      [reason],
      [row.acceptance && acceptanceText(row.acceptance)],
      state === 'fail' && log ? ['Log:', { code: logCommand(item, log, row.claim) }] : [],
      next ? ['Next:', next] : [],
    ],
    output: output === undefined ? [] : printable(output).split('\n'),
    link,
  };
  return [entry, ...items.filter((one) => isNoteworthy(id, one)).map((one) => itemEntry(row, one))];
}

/** Without a claim, the command reads the newest log of that name, which a later run may have written. */
function logCommand({ item, claims }: Item, log: string, claim: string | undefined): string {
  const which = claim === undefined || claim === claims.at(-1)?.id ? '' : ` --claim ${claim}`;
  return `outerlayer work logs --item ${item} --name ${shellQuoted(log)}${which}`;
}

function itemEntry(row: Row, item: RowItem): Entry {
  const { id, result, title, reason, tests = [], acceptance, failsOnBase, mutant } = item;
  const shown = tests.slice(0, MAX_TESTS_SHOWN).map((code) => ({ code }));
  const more = tests.length > shown.length && `and ${tests.length - shown.length} more`;
  return {
    subject: 'failing item',
    state: result === 'fail' && !isFailing(row, item) ? 'not_checkable' : result,
    line: [{ code: id }, title, failsOnBase && ON_BASE_TOO],
    details: [
      [reason],
      [acceptance && acceptanceText(acceptance)],
      shown.length > 0 ? ['Tests:', ...shown, more] : [],
    ],
    ...(mutant && { output: mutantLines(mutant).map((line) => oneLine(printable(line))) }),
  };
}

function criterionEntry({ id, text, proof }: Criterion): Entry {
  return { subject: 'criterion', line: [{ code: id }, text, proof && `(proof: ${proof})`], details: [] };
}

function questionEntries({ item, question }: Item): Entry[] {
  if (!question) return [];
  const line = ['Answer with a comment, or with', { code: `outerlayer work answer --item ${item} TEXT` }];
  return [
    { subject: 'row', state: 'waiting', line, details: [], output: printable(question.text).split('\n') },
  ];
}

/** What the next agent would start from. A running claim's is left out, since it changes all the time. */
export function unpushedWorkOf({ patches = [], claims }: Item): Patch[] {
  return patches.filter(
    ({ current, claim }) => current && claims.every((one) => one.id !== claim || hasEnded(one)),
  );
}

/** Such as `2 commits and 1 edited file`. */
export function amountOf({ checkpoint, bytes }: Patch): string {
  const { commits, files } = checkpoint ?? {};
  const parts = [commits && counted(commits, 'commit'), files && counted(files, 'edited file')];
  return parts.filter(Boolean).join(' and ') || sizeOf(bytes);
}

function keptEntries({ claims }: Item): Entry[] {
  return claims.flatMap(({ keptFolder, host }, at): Entry[] => {
    if (keptFolder === undefined) return [];
    const line = [
      `No checkpoint could hold all of claim ${at + 1}. Its checkouts are on ${host}, in`,
      { code: keptFolder },
    ];
    return [{ subject: 'artifact', line, details: [] }];
  });
}

function patchEntry(patch: Patch, item: Item): Entry {
  const { repository } = patch;
  const which = repository === item.repository ? '' : ` --repo ${repository}`;
  return {
    subject: 'artifact',
    line: [
      `${amountOf(patch)} in ${repository}, which no check has seen:`,
      { code: `outerlayer work patch --item ${item.item}${which}` },
    ],
    details: [],
  };
}

function artifactEntry(artifact: Artifact): Entry {
  const notes = [
    artifact.for ? `${artifact.kind} for ${artifact.for}` : artifact.kind,
    sizeOf(artifact.bytes),
    !artifact.current && 'out of date',
    artifact.recorder === 'item' && 'reported by the build',
  ].filter(Boolean);
  return {
    subject: 'artifact',
    line: [{ code: artifact.name }, `(${notes.join(', ')})`],
    details: [[artifact.caption]],
  };
}

function findingEntry({ severity, title, file, line, detail, recorder }: Item['findings'][number]): Entry {
  const place = file && { code: line ? `${file}:${line}` : file };
  return {
    subject: 'finding',
    line: [`${severity}:`, title, place && 'in', place, recorder === 'item' && '(reported by the build)'],
    details: [[detail]],
  };
}

export function sizeOf(bytes: number): string {
  if (bytes < 1024) return counted(bytes, 'byte');
  return bytes < 1024 ** 2 ? `${Math.round(bytes / 1024)} KiB` : `${(bytes / 1024 ** 2).toFixed(1)} MiB`;
}
