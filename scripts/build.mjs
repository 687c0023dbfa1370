// Builds dist/ from the source. With `--pages`, it builds only the pages' script and styles.
import { existsSync, rmSync } from 'node:fs';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, transform } from 'esbuild';
import { execa } from 'execa';
import manifest from '../package.json' with { type: 'json' };
import { writeBytecode } from '../workers/supervisor/bytecode.mjs';
import { GLOB_IMPORTS } from './glob-imports.mjs';
import { LEFT_OUT, without } from './left-out.mjs';
import { findRunningStack } from './running-stack.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

/**
 * What every start loads, which is several times faster from a bundle than from hundreds of files, and the packages
 * that come as ES modules only, which not every Node can require.
 */
const BUNDLED = [
  /^(commander|diff|dockerode|fastify|fastify-type-provider-zod|ipaddr\.js|kysely|yaml|zod)$/,
  /^(@octokit\/.*|@secretlint\/.*|execa|https-proxy-agent|lowlight|mime|p-limit|p-map|unbash)$/,
];

/** @type {import('esbuild').BuildOptions} */
const common = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
  minifyWhitespace: true,
  lineLimit: 200,
  define: { 'import.meta.url': 'importMetaUrl' },
  plugins: [...LEFT_OUT, GLOB_IMPORTS],
};

/** CommonJS has no `import.meta`. */
const META_URL = "const importMetaUrl = require('node:url').pathToFileURL(__filename).href;";

/** A stack may be running on dist/, so each file is written here, and takes its place there in one step. */
const draft = `dist/.draft-${process.pid}`;

process.on('exit', () => rmSync(draft, { recursive: true, force: true }));

const isWhole = !process.argv.includes('--pages');
await (isWhole ? buildAll() : buildPages());
const built = await publish();
// A running stack loads its chunks as it needs them. A chunk is named for its content, so old and new can share dist/.
if (isWhole && findRunningStack() === undefined) {
  for (const name of await filesIn('dist')) if (!built.has(name)) await rm(join('dist', name));
}

/** Moves the draft's files into dist/, each after the chunks that it may load. Returns their names. */
async function publish() {
  const names = await filesIn(draft);
  const isChunk = (/** @type {string} */ name) => Number(/-[A-Z\d]{8}\.c?js/.test(name));
  await rm('dist/.built', { force: true });
  for (const name of names.toSorted((a, b) => isChunk(b) - isChunk(a))) {
    await mkdir(dirname(join('dist', name)), { recursive: true });
    await rename(join(draft, name), join('dist', name));
  }
  return new Set(names);
}

/** @param {string} folder */
async function filesIn(folder) {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((one) => one.isFile())
    .map(({ parentPath, name }) => relative(folder, join(parentPath, name)));
}

async function buildAll() {
  await mkdir(`${draft}/sandbox`, { recursive: true });
  await Promise.all([
    buildHostPrograms(),
    buildSupervisor(),
    buildRelay(),
    buildCloudLibraries(),
    buildOpenTelemetry(),
    buildLauncher(),
    buildSandboxCommand(),
    buildPages(),
    buildWorkflows(),
    buildTypes(),
  ]);
}

/** What a browser loads. */
function buildPages() {
  return build({
    entryPoints: {
      script: 'control/pages/browser/main.ts',
      style: 'control/pages/styles/main.css',
      icon: 'control/pages/styles/icon.svg',
    },
    outdir: `${draft}/pages`,
    loader: { '.svg': 'copy' },
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    logLevel: 'warning',
  });
}

/** The `outerlayer` command, and the client that the package exports. */
async function buildHostPrograms() {
  await writeFile(`${draft}/package.json`, '{ "type": "commonjs" }\n');
  await buildSplit({
    entryPoints: { outerlayer: 'cli/main.ts', client: 'shared/client/index.ts' },
    outdir: draft,
    external: Object.keys(manifest.dependencies).filter((name) => !BUNDLED.some((one) => one.test(name))),
  });
}

/** One file with all its packages, so that a running claim loads nothing that an upgrade could take away. */
async function buildSupervisor() {
  const { metafile } = await build({
    ...common,
    entryPoints: { supervisor: 'workers/supervisor/main.ts' },
    outdir: draft,
    // V8 would take the bytecode of any other source of the same length.
    entryNames: '[name]-[hash]',
    metafile: true,
    // Node can load bytecode for a script, and not for a module.
    format: 'cjs',
    banner: { js: "(function (require, importMetaUrl) { 'use strict';" },
    footer: { js: '})' },
    supported: { 'dynamic-import': false },
    // The other entry of this package is a UMD file, whose imports a bundler cannot follow.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  });
  const [bundle = ''] = Object.keys(metafile.outputs);
  writeBytecode(bundle);
  await build({
    ...common,
    entryPoints: { supervisor: 'workers/supervisor/load.ts' },
    outdir: draft,
    format: 'cjs',
    banner: { js: `'use strict';${META_URL}` },
    define: { ...common.define, BUNDLE: JSON.stringify(basename(bundle)) },
  });
}

/** What runs beside the embedded Temporal. */
function buildRelay() {
  return build({
    ...common,
    entryPoints: ['workers/stack/owner-only/relay.ts'],
    outfile: `${draft}/relay.cjs`,
    format: 'cjs',
  });
}

/** A file for each vendor's library, which only a claim on that cloud parses. */
function buildCloudLibraries() {
  return build({
    ...common,
    entryPoints: {
      bedrock: 'supervisor/agents/claude/bedrock/library.ts',
      vertex: 'supervisor/agents/claude/vertex/library.ts',
    },
    outdir: `${draft}/clouds`,
    outExtension: { '.js': '.cjs' },
    format: 'cjs',
    // Of AWS's ES modules only the used parts are kept, which is a seventh.
    mainFields: ['module', 'main'],
    // The gateway sends the requests of Google's library, which is left with no way to a metadata server.
    plugins: [without(/^(node-fetch|https-proxy-agent|gcp-metadata)$/)],
  });
}

/** Only a process that sends traces loads it. */
function buildOpenTelemetry() {
  return build({
    ...common,
    entryPoints: ['shared/tracing/open-telemetry.ts'],
    outfile: `${draft}/open-telemetry.cjs`,
    format: 'cjs',
    // It needs gRPC, which the other bundles leave out.
    plugins: [],
  });
}

/** The first process of a sandbox, and the tools with which Codex reads as a judge. */
function buildLauncher() {
  return build({
    ...common,
    entryPoints: {
      launcher: 'supervisor/sandboxes/launcher/main.ts',
      'file-tools': 'supervisor/agents/codex/file-tools/main.ts',
    },
    outdir: `${draft}/sandbox`,
    outExtension: { '.js': '.cjs' },
    format: 'cjs',
  });
}

/** The command inside a sandbox. */
function buildSandboxCommand() {
  return buildSplit({
    entryPoints: { outerlayer: 'cli/in-build.ts' },
    outdir: `${draft}/sandbox`,
    outExtension: { '.js': '.cjs' },
  });
}

/**
 * Each command loads only the chunks that it uses. CommonJS starts faster, but esbuild splits only ES modules, hence
 * two passes.
 * @param {import('esbuild').BuildOptions} options
 */
async function buildSplit(options) {
  const { outputFiles } = await build({
    ...common,
    ...options,
    format: 'esm',
    splitting: true,
    write: false,
  });
  for (const { path, text } of outputFiles) {
    const { code } = await transform(text, {
      format: 'cjs',
      platform: 'node',
      supported: { 'dynamic-import': false },
      banner: `'use strict';${text.includes('importMetaUrl') ? META_URL : ''}`,
      minifyWhitespace: true,
      lineLimit: 200,
    });
    await writeFile(path, code, { mode: code.startsWith('#!') ? 0o777 : 0o666 });
  }
}

/** Bundling takes seconds, which a control plane would otherwise spend at each start. */
async function buildWorkflows() {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({
    workflowsPath: fileURLToPath(new URL('../workflows/index.ts', import.meta.url)),
    logger: new DefaultLogger('ERROR'),
  });
  await writeFile(`${draft}/workflows.js`, code);
}

/** The declarations of the client that the package exports. What `npm start` installs has no compiler for them. */
async function buildTypes() {
  const compiler = 'node_modules/typescript/bin/tsc';
  if (existsSync(compiler))
    await execa(process.execPath, [
      compiler,
      '--project',
      'tsconfig.client.json',
      '--outDir',
      `${draft}/types`,
    ]);
}
