import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { findHostNode } from '../../../../shared/system/host-node.ts';

const systemFolders = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32'];

/** What programs need of /etc in order to start. None of it holds a credential. */
const etcNames =
  /^(alternatives|fonts|java-.*|ld\.so\.(cache|conf|conf\.d)|localtime|mime\.types|os-release|protocols|services)$/;
const certificates = [
  '/etc/ssl/certs',
  '/etc/ssl/cert.pem',
  '/etc/pki/tls/certs',
  '/etc/pki/ca-trust/extracted',
  '/etc/ca-certificates/extracted',
];

const nodePrefix = '/opt/node';

/** The arguments that show the host's programs and libraries to a sandbox, and nothing else of the host. */
export function systemArguments(): string[] {
  const etc = readdirSync('/etc').filter((name) => etcNames.test(name));
  return [
    ...systemFolders
      .filter((folder) => existsSync(folder))
      .flatMap((folder) =>
        lstatSync(folder).isSymbolicLink()
          ? ['--symlink', readlinkSync(folder), folder]
          : ['--ro-bind', folder, folder],
      ),
    ...[...etc.map((name) => join('/etc', name)), ...certificates].flatMap((path) => [
      '--ro-bind-try',
      path,
      path,
    ]),
  ];
}

/** The arguments that cover the runner's own folders, should they lie within a system folder. */
export function hidingArguments(): string[] {
  const shown = [homedir(), process.env.OUTERLAYER_HOME]
    .flatMap((folder) => (folder && existsSync(folder) ? [realpathSync(folder)] : []))
    .filter((folder) => systemFolders.some((system) => isWithin(folder, system)));
  return [...new Set(shown)]
    .filter((folder) => !shown.some((other) => isWithin(folder, other)))
    .flatMap((folder) => ['--tmpfs', folder, '--remount-ro', folder]);
}

/** Brings in the host's `node`, with its `npm`, when it is not among the system's programs. */
export async function nodeView(): Promise<{ args: string[]; programFolders: string[] }> {
  const folder = dirname(process.execPath);
  if (['/usr/bin', '/usr/local/bin'].includes(folder)) return { args: [], programFolders: [] };

  const { libraries } = await findHostNode();
  const args = [
    ['--ro-bind', process.execPath, `${nodePrefix}/bin/node`],
    // A Node that ships libraries looks for them in ../lib.
    ...libraries
      .filter(({ path }) => isWithin(path, dirname(folder)))
      .map(({ name, path }) => ['--ro-bind', path, `${nodePrefix}/lib/${name}`]),
  ];
  const npm = 'lib/node_modules/npm';
  if (existsSync(join(folder, '..', npm))) {
    args.push(['--ro-bind', join(folder, '..', npm), `${nodePrefix}/${npm}`]);
    for (const name of ['npm', 'npx'])
      args.push(['--symlink', `../${npm}/bin/${name}-cli.js`, `${nodePrefix}/bin/${name}`]);
  }
  return { args: args.flat(), programFolders: [`${nodePrefix}/bin`] };
}

function isWithin(path: string, folder: string): boolean {
  return path.startsWith(`${folder}/`);
}
