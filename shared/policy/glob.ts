const ANY_RUN = -1;
const SEGMENT_RUN = -2;
const ONE = -3;
const SLASH = 0x2f;

/**
 * Compiles a glob of `when.paths`: `**` is any run of characters, `*` a run without `/`, `?` one character
 * but `/`, and all else is literal. A match takes time proportional to pattern length times path length at most.
 */
export function compileGlob(pattern: string): (path: string) => boolean {
  const tokens = (pattern.match(/\*+|[^*]/gu) ?? []).map(tokenOf);
  const literals = pattern.split(/[*?]+/);
  const prefix = literals[0] ?? '';
  const suffix = literals.at(-1) ?? '';
  const reached = new Uint8Array(tokens.length + 1);
  // These native searches turn down nearly every path before the slower walk begins.
  return (path) =>
    path.startsWith(prefix) &&
    path.endsWith(suffix) &&
    literals.every((literal) => path.includes(literal)) &&
    walk(tokens, path, reached);
}

/** Why a glob does not mean what a reader who knows other dialects would expect, if it does not. */
export function globPitfall(pattern: string): string | undefined {
  if (/\{[^}]*(?:,|\.\.)[^}]*\}/.test(pattern))
    return 'braces are literal here; list each alternative as its own glob';
  if (/[,;] *\S*\*|\*\S*[,; ]/.test(pattern))
    return 'this is read as one glob; make each its own entry of the list';
  if (pattern.startsWith('!')) return '"!" is literal here, and excludes nothing';
  if (/[?*+@!]\([^)]*\|/.test(pattern))
    return '"(a|b)" is literal here; list each alternative as its own glob';
  if (/\[[!^][^\]]+\]|\[(?:\w-\w)+\]|\.\[\w+\]/.test(pattern))
    return 'brackets are literal here; use "?" or several globs';
  if (/^\.{0,2}\//.test(pattern))
    return 'paths start at the repository\'s root, with no "/" or "./" in front';
  if (pattern.endsWith('/')) return 'a glob matches files, never a folder; add "**"';
  if (pattern.includes('\\')) return '"\\" is literal here; separate folders with "/"';
  return undefined;
}

function tokenOf(text: string): number {
  if (text.startsWith('**')) return ANY_RUN;
  if (text === '*') return SEGMENT_RUN;
  return text === '?' ? ONE : (text.codePointAt(0) ?? 0);
}

/** `reached[n]` says whether the first `n` tokens can match the characters read so far. */
function walk(tokens: readonly number[], path: string, reached: Uint8Array): boolean {
  reached.fill(0);
  reached[0] = 1;
  if (tokens[0] === ANY_RUN || tokens[0] === SEGMENT_RUN) reached[1] = 1;
  for (const character of path) {
    const point = character.codePointAt(0);
    let before: boolean = reached[0] === 1;
    let alive = false;
    reached[0] = 0;
    for (let index = 0; index < tokens.length; index++) {
      const token = tokens[index];
      const was: boolean = reached[index + 1] === 1;
      const now =
        token === ANY_RUN || token === SEGMENT_RUN
          ? reached[index] === 1 || (was && (token === ANY_RUN || point !== SLASH))
          : before && (token === point || (token === ONE && point !== SLASH));
      reached[index + 1] = now ? 1 : 0;
      alive ||= now;
      before = was;
    }
    if (!alive) return false;
  }
  return reached[tokens.length] === 1;
}
