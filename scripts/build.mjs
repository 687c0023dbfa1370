// Builds dist/ from the source.
import { execFile } from 'node:child_process';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

/** @type {import('esbuild').BuildOptions} */
const common = { bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };

await rm('dist', { recursive: true, force: true });
await mkdir('dist');
await Promise.all([buildHostPrograms(), buildSandboxPrograms(), buildWorkflows(), buildTypes()]);

/** Split, so that each command loads only what it uses. */
function buildHostPrograms() {
  return build({
    ...common,
    entryPoints: {
      outerlayer: 'cli/main.ts',
      supervisor: 'workers/supervisor/main.ts',
      client: 'shared/client/index.ts',
    },
    outdir: 'dist',
    format: 'esm',
    splitting: true,
    packages: 'external',
  });
}

/** Each is one file that needs nothing but a Node. */
function buildSandboxPrograms() {
  // Most of dockerode's load time goes to what only BuildKit and engines behind SSH need.
  /** @type {import('esbuild').Plugin} */
  const withoutGrpcAndSsh = {
    name: 'without-grpc-and-ssh',
    setup(bundler) {
      bundler.onResolve({ filter: /^(@grpc\/.*|protobufjs|ssh2)$/ }, ({ path }) => ({
        path,
        namespace: 'empty',
      }));
      bundler.onLoad({ filter: /./, namespace: 'empty' }, () => ({ contents: '' }));
    },
  };
  return build({
    ...common,
    entryPoints: {
      'sandbox/outerlayer': 'cli/in-build.ts',
      'sandbox/launcher': 'activities/host/sandbox/launcher/main.ts',
      dockerode: 'dockerode',
    },
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    format: 'cjs',
    plugins: [withoutGrpcAndSsh],
  });
}

/** Bundling takes seconds, which a control plane would otherwise spend at each start. */
async function buildWorkflows() {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({
    workflowsPath: fileURLToPath(new URL('../workflows/index.ts', import.meta.url)),
    logger: new DefaultLogger('ERROR'),
  });
  await writeFile('dist/workflows.js', code);
}

/** The declarations of the client that the package exports. */
function buildTypes() {
  return promisify(execFile)(process.execPath, [
    'node_modules/typescript/bin/tsc',
    '--project',
    'tsconfig.client.json',
  ]);
}
