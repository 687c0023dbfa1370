import { posix } from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import { readDocument } from '../documents/read-document.ts';
import { PREPARE_PATHS, SETUP_SCRIPT, VERSION_FILES } from '../prepare/files.ts';
import { PrepareFile } from '../prepare/prepare-file.ts';
import { shellQuoted } from '../text.ts';
import type { Trace } from './trace.ts';

const RECIPE = /^\.devcontainer(\.json|\/(.+\/)?devcontainer\.json)$/;
const LIFECYCLE = /^(onCreate|updateContent|postCreate|postStart)Command$/;

/** Follows what runs in a sandbox before its checks: the runtimes, the recipe, the prepare step and the setup script. */
export async function followSetUp(trace: Trace): Promise<void> {
  const { tree } = trace;
  const recipes = tree.matching(RECIPE);
  await tree.load([...VERSION_FILES, 'rust-toolchain.toml', ...recipes, ...PREPARE_PATHS, SETUP_SCRIPT]);
  for (const path of [...VERSION_FILES, 'rust-toolchain.toml']) {
    // Besides versions, these files can hold a path to a runtime, variables and hooks.
    const lines = (await tree.text(path))
      .split('\n')
      .filter((line) => /^[^#]*(path|\/|\[(env|hooks)|\$)/i.test(line));
    const rest = /^\[(env|hooks)\b[^]*?(?=^\[|(?![^]))/gm;
    const content = [
      ...lines.filter((line) => !/^lts\//.test(line)),
      ...((await tree.text(path)).match(rest) ?? []),
    ];
    if (content.length > 0) trace.note(path, content.join('\n'));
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
