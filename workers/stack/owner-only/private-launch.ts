// Temporal's server has no login, and opens a dozen ports. So it runs in a network that no other account can reach.
import { execa } from 'execa';
import { findProgram } from '../../../shared/system/package-files.ts';
import { startGroup, withLifeline } from '../launch.ts';
import { relayCommand, type PrivateLaunch } from './front.ts';

const PRIVATE_NETWORK = ['--dev-bind', '/', '/', '--unshare-net'];

/** Bubblewrap makes a user namespace by itself for any account but root, which needs one only in a container. */
const WAYS = [PRIVATE_NETWORK, [...PRIVATE_NETWORK, '--unshare-user']];

/** Under bubblewrap, and else in a container. Throws a `UsageError` on a host that has neither. */
export async function privateLaunch(): Promise<PrivateLaunch> {
  const program = findProgram('bwrap');
  if (program !== undefined) {
    for (const args of WAYS) {
      const { failed } = await execa(program, [...args, '/bin/sh', '-c', ':'], { reject: false });
      if (!failed) return launchUnder([program, ...args]);
    }
  }
  return (await import('./container-launch.ts')).containerLaunch();
}

/** A socket keeps its network when it is passed on. So the relay gets the connection itself, and this process rests. */
function launchUnder(wrapper: string[]): PrivateLaunch {
  return async (command, options, log) => {
    const group = startGroup(
      [...wrapper, ...withLifeline(relayCommand(options), command)],
      options.folder,
      log,
    );
    return {
      ...group,
      forward: (socket, service) => group.send(service, socket, { keepOpen: true }, () => socket.destroy()),
    };
  };
}
