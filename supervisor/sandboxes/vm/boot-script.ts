import { basename, dirname } from 'node:path';
import type { Limits } from '../../../shared/schemas/settings.ts';
import { HOSTS_FILE } from '../hosts-file.ts';
import { paths, toolsPath } from '../protocol.ts';
import type { Tools } from '../tools.ts';

/** Where the guest finds BusyBox once the image is its root. */
export const guestBusybox: string = toolsPath('busybox');

/** By number, what a container's root has: CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID, and so on. */
const keptCapabilities = [0, 1, 3, 4, 5, 6, 7, 8, 10, 18, 29, 31];

const cpuPeriodMicroseconds = 100_000;

/** What the guest's first process does. It ends when the launcher does. */
export function bootScript(limits: Limits, { agents, launcherArgv }: Tools): string {
  const mountAgents = agents.map(
    ({ target }) => `mount -t squashfs -o ro $(drive ${basename(target)}) /new${dirname(target)}`,
  );
  return [
    mountDrives,
    ...mountAgents,
    mountSystem,
    applyLimits(limits),
    relayPort,
    startLauncher(launcherArgv),
  ].join('\n');
}

const mountDrives = `
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
drive() { echo /dev/$(grep -lx $1 /sys/block/vd*/serial | cut -d/ -f4); }
mkdir /image /writes /new
mount -t squashfs -o ro $(drive image) /image
mount -t ext4 -o noinit_itable $(drive writes) /writes
mkdir -p /writes/upper /writes/work
mount -t overlay -o lowerdir=/image,upperdir=/writes/upper,workdir=/writes/work,redirect_dir=on overlay /new
mkdir -p /new/proc /new/sys /new/dev /new/etc /new${paths.inputs}
mount -t squashfs -o ro $(drive tools) /new${paths.inputs}`;

/** Steps get no drive's device and no kernel setting, through which a root could undo the rest. */
const mountSystem = `
mount -t proc proc /new/proc
for path in /new/proc/sys /new/proc/sysrq-trigger; do
  [ -e $path ] || continue
  mount -o bind $path $path
  mount -o remount,bind,ro $path
done
mount -o bind /sys /new/sys
mount -o remount,bind,ro /new/sys
mount -t tmpfs -o mode=755 tmpfs /new/dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /new/dev
mkdir /new/dev/pts /new/dev/shm
mount -t devpts -o ptmxmode=666 devpts /new/dev/pts
mount -t tmpfs tmpfs /new/dev/shm
ln -s pts/ptmx /proc/self/fd /new/dev
ln -s fd/0 /new/dev/stdin
ln -s fd/1 /new/dev/stdout
ln -s fd/2 /new/dev/stderr
rm -f /new/etc/hosts
printf '${HOSTS_FILE}' >/new/etc/hosts
hostname sandbox
ip link set lo up
echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
ulimit -n 1048576`;

/** The group is seen where a container's is, so the launcher counts its kills for memory in the same way. */
function applyLimits({ memoryMb, processes, cpus }: Limits): string {
  const quota = cpus === undefined ? 'max' : Math.round(cpus * cpuPeriodMicroseconds);
  return `
mkdir /groups
mount -t cgroup2 cgroup2 /groups
echo +memory +pids +cpu >/groups/cgroup.subtree_control
mkdir /groups/steps
echo ${memoryMb}M >/groups/steps/memory.max
echo ${processes} >/groups/steps/pids.max
echo ${quota} ${cpuPeriodMicroseconds} >/groups/steps/cpu.max
mount -o bind /groups/steps /new/sys/fs/cgroup
mount -o remount,bind,ro /new/sys/fs/cgroup`;
}

/** Node takes the port for a file and would drop the rest of a short write, so the launcher gets pipes. */
const relayPort = `
until [ -e /dev/vport*p1 ]; do sleep 0.05; done
exec 3<>$(echo /dev/vport*p1)
mkfifo /in /out
relay() { trap '' HUP INT QUIT TERM USR2; exec dd bs=64k 2>/dev/null; }
relay <&3 >/in &
relay </out >&3 &
exec </in >/out 3>&2`;

/** `run-init` reports each capability that it drops. The shell after it stays, and reaps orphans. */
function startLauncher(argv: string[]): string {
  return `
dropped=$(seq 0 $(cat /proc/sys/kernel/cap_last_cap) | grep -vxE '${keptCapabilities.join('|')}' | sed s/^/cap_/)
echo $$ >/groups/steps/cgroup.procs
exec setpriv --no-new-privs run-init -d $(echo $dropped | tr ' ' ,) /new \\
  ${guestBusybox} sh -c 'exec 2>&3 3>&-; "$@"; exit' sh ${argv.join(' ')} 2>/dev/null`;
}
