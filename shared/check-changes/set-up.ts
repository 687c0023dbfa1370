import { posix } from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import { readDocument } from '../documents/read-document.ts';
import { PREPARE_PATHS, SETUP_SCRIPT, VERSION_FILES } from '../prepare/files.ts';
import { PrepareFile } from '../prepare/prepare-file.ts';
import { shellQuoted } from '../text.ts';
import type { Trace } from './trace.ts';

const RECIPE = /^\.devcontainer(\.json|\/(.+\/)?devcontainer\.json)$/;
const LIFECYCLE = /^(onCreate|updateContent|postCreate|postStart)Command$/;
const RUNTIME_FILES = [...VERSION_FILES, 'rust-toolchain.toml'];
/** What else such a file can hold: tables of variables and hooks, and a runtime that lies at a path. */
const BESIDES_VERSIONS = /^\[(env|hooks)\b.*(\n(?!\[).*)*|^[^#\n]*\bpath\b.*/gm;

/** Follows what runs in a sandbox before its checks: the runtimes, the recipe, the prepare step and the setup script. */
export async function followSetUp(trace: Trace): Promise<void> {
  const { tree } = trace;
  const recipes = tree.matching(RECIPE);
  await tree.load([...RUNTIME_FILES, ...recipes, ...PREPARE_PATHS, SETUP_SCRIPT]);
  for (const path of RUNTIME_FILES) {
    const content = (await tree.text(path)).match(BESIDES_VERSIONS);
    if (content) trace.note(path, content.join('\n'));
  }
  for (const path of recipes) await followRecipe(trace, path);
  for (const path of PREPARE_PATHS.filter((one) => trace.noteFile(one))) {
    const read = readDocument(Buffer.from(await tree.text(path)), PrepareFile);
    if ('value' in read) await trace.shell(read.value.run, '.');
  }
  await trace.command(['sh', SETUP_SCRIPT], '.');
}

async function followRecipe(trace: Trace, path: string): Promise<void> {
  trace.noteFile(path);
  const recipe = Object(parseJsonc(await trace.tree.text(path))) as Record<string, unknown>;
  const { build, dockerFile, dockerComposeFile } = recipe;
  for (const name of [
    (Object(build) as { dockerfile?: unknown }).dockerfile,
    dockerFile,
    dockerComposeFile,
  ].flat())
    if (typeof name === 'string') trace.noteFile(posix.join(posix.dirname(path), name));
  for (const [key, value] of Object.entries(recipe)) {
    if (!LIFECYCLE.test(key)) continue;
    const commands: unknown[] =
      typeof value === 'object' && !Array.isArray(value) ? Object.values(value ?? {}) : [value];
    for (const command of commands)
      await trace.shell(
        Array.isArray(command) ? command.map(String).map(shellQuoted).join(' ') : String(command),
        '.',
      );
  }
}
