import { Client } from '../../shared/client/client.ts';
import { loginFile } from '../home.ts';
import { lazyHost } from '../lazy-host.ts';
import { endpointFromEnvironment, type Connect, type ConnectionPurpose } from './connect.ts';

/** The environment's control plane, else the one that `login` named, else this home's stack. */
export const connectFromHome: Connect = (use, need = 'records') => {
  const endpoint = endpointFromEnvironment() ?? loginFile().read();
  return endpoint ? use(new Client(endpoint, patience(need))) : connectToHomeStack(use, need);
};

export const connectToHomeStack: Connect = async (use, need = 'records') => {
  const { HomeStack } = await lazyHost.homeStack();
  const stack = new HomeStack(need === 'build' || need === 'editor');
  const client = new Client(async () => {
    const { info, keys } = await stack.find();
    return { url: info.url, key: need === 'server administration' ? keys.admin : keys.member };
  }, patience(need));
  try {
    return await use(client);
  } finally {
    await stack.close();
  }
};

function patience(need: ConnectionPurpose): { patienceMs?: number } {
  return need === 'build' ? { patienceMs: 15 * 60_000 } : {};
}
