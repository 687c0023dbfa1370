import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { machine } from 'node:os';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { findProgram, packageFile } from '../../shared/system/package-files.ts';
import { skip } from './system-programs.ts';

const folder = packageFile('.tools', 'debian-node');

/** The libraries and built-in modules that are packaged apart. The machine has the rest. */
const PARTS = /^(libnode\d+|libuv1|libc-?ares|libicu|libnghttp2|libbrotli|libada|libsimd|libllhttp|node-)/;

/** For `describe.skipIf(!hasDebianNode())`. It is unpacked and not installed, which would replace the machine's Node. */
export function hasDebianNode(): boolean {
  if (!findProgram('apt-get')) return skip("Debian's Node needs apt-get.");
  if (!existsSync(folder)) unpack();
  return true;
}

/** The start of a command line that runs Debian's Node, and shows its modules to it alone at /usr/share/nodejs. */
export function debianNode(): string[] {
  return [
    [findProgram('bwrap')!, '--dev-bind', '/', '/', '--die-with-parent'],
    ['--tmpfs', '/usr/share', '--ro-bind', join(folder, 'usr/share/nodejs'), '/usr/share/nodejs'],
    ...['qemu', 'seabios'].map((name) => ['--ro-bind-try', `/usr/share/${name}`, `/usr/share/${name}`]),
    ['--setenv', 'LD_LIBRARY_PATH', join(folder, `usr/lib/${machine()}-linux-gnu`)],
    [join(folder, 'usr/bin/node')],
  ].flat();
}

function unpack(): void {
  const draft = `${folder}.draft`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  const run = (program: string, ...args: string[]) => execaSync(program, args, { cwd: draft }).stdout;
  // Another source, such as NodeSource, may offer a newer one. Debian's own versions say "dfsg".
  const findVersion = () => /\S+dfsg\S+/.exec(run('apt-cache', 'madison', 'nodejs'))?.[0];
  if (!findVersion()) run('flock', '/var/lib/apt', 'apt-get', '-qq', 'update');
  const node = `nodejs=${findVersion()}`;
  const partsOf = (name: string) =>
    Array.from(run('apt-cache', 'depends', name).matchAll(/ Depends: (\S+)/g), ([, part]) => part!).filter(
      (part) => PARTS.test(part),
    );
  const direct = partsOf(node);
  run(
    'apt-get',
    '-qq',
    'download',
    node,
    ...new Set([...direct, ...direct.filter((part) => part.startsWith('libnode')).flatMap(partsOf)]),
  );
  for (const archive of readdirSync(draft)) {
    run('dpkg-deb', '--extract', archive, '.');
    rmSync(join(draft, archive));
  }
  renameSync(draft, folder);
}
