// Installs Temporal and bubblewrap under .tools/<program>/bin where they are not on the PATH.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { root, say, stop, succeeds } from './shell.mjs';
import { takeTurnIf } from './turns.mjs';

const tools = join(root, '.tools');

/**
 * With `mayUseApt`, Debian's bubblewrap is unpacked where conda-forge's cannot be had. `packages` resolves once npm's
 * packages are installed.
 */
export async function installPrograms({ mayUseApt = true, packages = Promise.resolve() } = {}) {
  if (await takeTurnIf(() => isMissing('temporal'))) {
    say('Installing Temporal…');
    const ways = [
      () => fromCondaForge('temporal', 'temporalio-cli=1.7'),
      () => packages.then(temporalFromItsMakers),
    ];
    if (!(await install('temporal', ways))) {
      stop('Temporal could not be installed. Put the Temporal CLI or micromamba on the PATH, and try again.');
    }
  }
  if (process.platform === 'linux' && (await takeTurnIf(() => isMissing('bwrap')))) {
    say('Installing bubblewrap…');
    const ways = [() => fromCondaForge('bwrap', 'bubblewrap'), () => mayUseApt && bubblewrapFromApt()];
    if (!(await install('bwrap', ways))) {
      say("bubblewrap could not be installed. Install your system's package, or build in containers.");
    }
  }
}

/** @param {string} program */
function isMissing(program) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  if (!existsSync(unfinishedMark(program))) folders.push(join(tools, program, 'bin'));
  return !folders.some((folder) => existsSync(join(folder, program)));
}

/**
 * Tries each way until one succeeds. What a failed or interrupted one left is never taken for the program.
 * @param {string} program
 * @param {(() => boolean | Promise<boolean>)[]} ways
 */
async function install(program, ways) {
  const clear = () => rmSync(join(tools, program), { recursive: true, force: true });
  mkdirSync(tools, { recursive: true });
  writeFileSync(unfinishedMark(program), '');
  for (const way of ways) {
    clear();
    if (!(await way())) continue;
    rmSync(unfinishedMark(program));
    return true;
  }
  clear();
  return false;
}

/** @param {string} program */
function unfinishedMark(program) {
  return join(tools, `${program}.unfinished`);
}

/**
 * @param {string} program
 * @param {string} specification
 */
function fromCondaForge(program, specification) {
  const cache = join(tools, `${program}.cache`);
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
  const isInstalled = succeeds('micromamba', [...args, specification], { env });
  // The archives and the channel's index take 200 MB, and are not needed again.
  rmSync(cache, { recursive: true, force: true });
  return isInstalled;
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
