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

/** What every start loads. In a bundle, each loads several times faster than from its hundreds of files. */
const BUNDLED = [
  'commander',
  'dockerode',
  'execa',
  'diff',
  'fastify',
  'fastify-type-provider-zod',
  'ipaddr.js',
  'kysely',
  'yaml',
  'zod',
];

/** @type {import('esbuild').BuildOptions} */
const common = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
  minifyWhitespace: true,
  lineLimit: 200,
  plugins: [...LEFT_OUT, GLOB_IMPORTS],
};

/** The bundled CommonJS packages require Node's own modules. */
const REQUIRE = {
  js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
};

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

/** Split, so that each command loads only what it uses. */
function buildHostPrograms() {
  return build({
    ...common,
    entryPoints: {
      outerlayer: 'cli/main.ts',
      client: 'shared/client/index.ts',
    },
    outdir: draft,
    format: 'esm',
    splitting: true,
    external: Object.keys(manifest.dependencies).filter((name) => !BUNDLED.includes(name)),
    plugins: [...LEFT_OUT, GLOB_IMPORTS, required(/^@temporalio\//)],
    banner: REQUIRE,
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
    define: { 'import.meta.url': 'importMetaUrl' },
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
    format: 'esm',
    define: { BUNDLE: JSON.stringify(basename(bundle)) },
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

/** The command inside a sandbox. CommonJS starts faster, but esbuild splits only ES modules, hence two passes. */
async function buildSandboxCommand() {
  const { outputFiles } = await build({
    ...common,
    entryPoints: { outerlayer: 'cli/in-build.ts' },
    outdir: `${draft}/sandbox`,
    outExtension: { '.js': '.cjs' },
    format: 'esm',
    splitting: true,
    write: false,
  });
  for (const { path, text } of outputFiles) {
    const { code } = await transform(text, {
      format: 'cjs',
      platform: 'node',
      supported: { 'dynamic-import': false },
      minifyWhitespace: true,
      lineLimit: 200,
    });
    await writeFile(path, code);
  }
}

/**
 * Loads the CommonJS packages whose name matches with `require`. To import one, Node first scans its files.
 * @param {RegExp} filter
 * @returns {import('esbuild').Plugin}
 */
function required(filter) {
  return {
    name: 'required',
    setup(bundler) {
      bundler.onResolve({ filter, namespace: 'file' }, ({ path, kind }) =>
        // As a chunk of its own, it would lose its named exports.
        kind === 'dynamic-import' ? undefined : { path, namespace: 'required' },
      );
      bundler.onLoad({ filter, namespace: 'required' }, ({ path }) => ({
        contents: `module.exports = require('${path}');`,
      }));
    },
  };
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
