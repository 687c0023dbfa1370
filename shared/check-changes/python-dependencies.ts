import { posix } from 'node:path';
import { FOREIGN_SOURCE } from './node-dependencies.ts';
import { flagValues, type Follower, type Trace } from './trace.ts';

const PROGRAM = /^(python[\d.]*|pytest|pip[\d.]*|uv|poetry|pdm|pipenv|hatch|tox|nox)$/;
const MANIFEST = /^(pyproject\.toml|setup\.py|setup\.cfg|Pipfile|tox\.ini|(uv|poetry|pdm)\.lock)$/;
/** What Python runs before any program. */
const START_UP = /(^|\/)((site|user)customize\.py|[^/]+-info\/entry_points\.txt)$|^\.?venv\//;

/** Installing from a path or a URL runs that package's build, which no index has published. */
const FOREIGN_LINE = new RegExp(
  [
    String.raw`\w *@ *(file|git\+\w+|https?|\{root)\b`,
    String.raw`^source = \{ (?!registry|\w+ = "\.")`,
    String.raw`^(?!sdist|version|source)[\w"'.-]+ *= *[[{].*\b(path|git|url) *= *["'](?!\.["'])`,
    String.raw`^(-e ?|--editable[ =])?(?!-|\./(\[|$))([^\s=\"']*/|file:)\S*$|^\S+\.(whl|zip|tar\.gz)$`,
    String.raw`^(-i|-f|--(extra-)?index-url|--find-links)\b`,
  ].join('|'),
);
/** As in `pytest = "fast:main"`. */
const ENTRY_POINT = /(?<![\w.-])([\w.-]{1,60})["']? *= *["']?[\w.]+:[\w.]+/g;

/** Python and its installers: packages that come from no index, and the programs that the project declares. */
export const followPythonDependencies: Follower = async (trace, { program, args, folder }) => {
  if (!PROGRAM.test(program)) return;
  if (program !== 'pytest' && args.includes('install')) await followRequirements(trace, args, folder);
  if (!trace.isFirst(`python ${folder}`)) return;
  for (const path of trace.tree.matching(START_UP, folder))
    trace.noteFile(path, { counts: 'when added', reason: 'Python runs it before any program.' });
  for (const path of trace.tree.matching(MANIFEST, folder)) {
    const text = await trace.tree.text(path);
    if (path.endsWith('.lock')) {
      const project = await trace.tree.text(posix.join(posix.dirname(path), 'pyproject.toml'));
      noteForeignLines(trace, path, undeclaredSources(text, project));
      continue;
    }
    noteForeignLines(trace, path, path.endsWith('.py') ? text.replace(/^(?!.*@).*/gm, '') : text);
    for (const [, name = ''] of text.matchAll(ENTRY_POINT))
      trace.provide({ program: name, id: `${path}: the program ${name}` });
  }
};

/** A lock file's sources, in uv's form, apart from those that the project's own manifest names. */
function undeclaredSources(lock: string, project: string): string {
  const sources = /^source = \{ (\w+) = "([^"]*)"|^type = "(directory|file|git|url)"\s+url = "([^"]*)"/gm;
  return Array.from(lock.matchAll(sources), ([, ...groups]) => groups.filter(Boolean))
    .filter(([, place = '']) => !['"', "'"].some((quote) => project.includes(place + quote)))
    .map(([kind, place]) => `source = { ${kind} = "${place}" }`)
    .join('\n');
}

async function followRequirements(trace: Trace, args: string[], folder: string): Promise<void> {
  const words = args.flatMap((arg) => /^(-[rc])(\S+)/.exec(arg)?.slice(1) ?? arg);
  for (const word of flagValues(words, /^(-r|-c|--requirement|--constraint)$/)) {
    for (const path of trace.tree.named(word, folder)) {
      if (!trace.isFirst(`requirements ${path}`)) continue;
      const text = await trace.tree.text(path);
      noteForeignLines(trace, path, text);
      await followRequirements(trace, text.split(/\s+/), posix.dirname(path));
    }
  }
}

function noteForeignLines(trace: Trace, path: string, text: string): void {
  const isRequirements = !MANIFEST.test(posix.basename(path));
  for (const whole of text.replaceAll('\\\n', '').split('\n')) {
    // In the other files, an indented path is most often a setting of some tool.
    const line = (isRequirements ? whole.trim() : whole).replace(/(^|\s)#.*|\s*[;\r].*/s, '').slice(0, 500);
    if (FOREIGN_LINE.test(line))
      trace.note(`${path}: ${line.trim()}`, line, { counts: 'when added', reason: FOREIGN_SOURCE });
  }
}
