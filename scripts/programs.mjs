// Installs Temporal and bubblewrap under .tools/<program>/bin where they are not on the PATH.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { root, say, succeeds } from './shell.mjs';

const tools = join(root, '.tools');

export async function installPrograms() {
  if (isMissing('temporal')) {
    say('Installing Temporal…');
    if (!fromCondaForge('temporal', 'temporalio-cli=1.7') && !(await temporalFromItsMakers())) {
      say('Temporal could not be installed. Put the Temporal CLI or micromamba on the PATH, and try again.');
      process.exit(1);
    }
  }
  if (process.platform === 'linux' && isMissing('bwrap')) {
    say('Installing bubblewrap…');
    if (!fromCondaForge('bwrap', 'bubblewrap') && !bubblewrapFromApt()) {
      say("bubblewrap could not be installed. Install your system's package, or build in containers.");
    }
  }
}

/** @param {string} program */
function isMissing(program) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), join(tools, program, 'bin')];
  return !folders.some((folder) => existsSync(join(folder, program)));
}

/**
 * @param {string} program
 * @param {string} specification
 */
function fromCondaForge(program, specification) {
  const cache = join(tools, 'cache');
  const args = [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    join(tools, program),
    '--override-channels',
    '--channel',
    'conda-forge',
  ];
  const env = { ...process.env, MAMBA_ROOT_PREFIX: cache, CONDA_PKGS_DIRS: join(cache, 'pkgs') };
  rmSync(join(tools, program), { recursive: true, force: true });
  return succeeds('micromamba', [...args, specification], { env });
}

/** Unpacks the system's package without installing it, which needs no root. */
function bubblewrapFromApt() {
  const folder = join(tools, 'bwrap');
  mkdirSync(folder, { recursive: true });
  const unpack = 'apt-get download -qq bubblewrap && dpkg-deb --extract bubblewrap_*.deb . && mv usr/bin bin';
  return succeeds('sh', ['-c', unpack], { cwd: folder });
}

/** Temporal's SDK downloads the vendor's build when it first starts a local server. */
async function temporalFromItsMakers() {
  const downloadDir = join(tools, 'temporal', 'bin');
  mkdirSync(downloadDir, { recursive: true });
  try {
    const { TestWorkflowEnvironment } = await import('@temporalio/testing');
    const server = await TestWorkflowEnvironment.createLocal({
      server: { executable: { type: 'cached-download', downloadDir } },
    });
    await server.teardown();
    const [download = ''] = readdirSync(downloadDir);
    renameSync(join(downloadDir, download), join(downloadDir, 'temporal'));
    return true;
  } catch (error) {
    say(String(error));
    return false;
  }
}
