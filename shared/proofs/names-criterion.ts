/** Whether `text` holds the id as a whole word. `AC-1` is in `AC-1.` and `AC-1.png`, but not in `AC-1.2`. */
export function namesCriterion(text: string, id: string): boolean {
  const literal = id.replace(/[^\w]/g, '\\$&');
  return new RegExp(`(?<!\\w|\\d[.-])${literal}(?!\\w|[.:-]\\d)`).test(text);
}
