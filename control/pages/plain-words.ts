import type { z } from 'zod';
import { Refusal } from '../../shared/errors.ts';
import { cut } from '../../shared/text.ts';

/** What a person calls the fields whose name does not say it. */
const LABELS: Record<string, string> = {
  body: 'text',
  item: "item's number",
  limit: 'page size',
  maxUsd: 'spending limit',
};

/** A schema's complaints as sentences. `sent` has the request's values by name, so that a sentence can repeat one. */
export function describeIssues(issues: z.core.$ZodIssue[], sent: Record<string, unknown> = {}): string {
  const sentences = issues.slice(0, 3).map((issue) => {
    const name = issue.path.findLast((key) => typeof key === 'string');
    if (name === undefined) return 'The form is not complete. Load the page again, and send it from there.';
    const subject = `The ${LABELS[name] ?? name}`;
    const value = sent[name];
    if (value === undefined && issue.code === 'invalid_type') return `${subject} is missing.`;
    if (Array.isArray(value)) return `${subject} is given more than once. Give it once.`;
    if (isBlank(issue)) return `${subject} is empty. Type one in.`;
    if (issue.code === 'too_big' && issue.origin === 'string')
      return `${subject} is too long. It may have ${issue.maximum.toLocaleString('en')} characters.`;
    const problem = typeof value === 'string' ? `cannot be "${cut(value, 60)}"` : 'is not valid';
    return `${subject} ${problem}. ${adviceOn(issue)}`;
  });
  return [...new Set(sentences)].join(' ');
}

export function tooMuchText(): Refusal {
  return new Refusal(413, 'too_large', 'A form may have at most 1 MiB of text. Go back, and send less.');
}

export function notAForm(status: number): Refusal {
  return new Refusal(
    status,
    'bad_request',
    'What was sent is not a form. Load the page, and send it from there.',
  );
}

export function isBlank(issue: z.core.$ZodIssue): boolean {
  return issue.code === 'too_small' && issue.origin === 'string';
}

function adviceOn(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_value') return `Choose one of: ${issue.values.map(String).join(', ')}.`;
  if (issue.code === 'too_big') return `The most is ${issue.maximum.toLocaleString('en')}.`;
  if (issue.code === 'too_small')
    return `It must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}.`;
  if (issue.code === 'invalid_type' && issue.expected === 'number') return 'It must be a number.';
  if (issue.code === 'invalid_type' && issue.expected === 'int') return 'It must be a whole number.';
  // Our own schemas word their formats in this way, and the library's wording is for programmers.
  return issue.message.startsWith('expected ')
    ? `It must be ${issue.message.slice(9)}.`
    : 'Correct it, and try again.';
}
