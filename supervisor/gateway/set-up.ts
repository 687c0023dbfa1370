import { SET_UP_PATH } from '../../shared/prepare/set-up-path.ts';
import type { Service } from './exchange.ts';

/** Sets up the repository of that name, and resolves to the variables that its commands need. */
export type SetUpRepository = (name: string) => Promise<Record<string, string>>;

/** Answers `outerlayer set-up`. */
export function setUpService(setUp: SetUpRepository): Service {
  return {
    name: 'set-up',
    serves: (path) => path === SET_UP_PATH,
    async handle({ url, response }) {
      const variables = await setUp(url.searchParams.get('repository') ?? '');
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(variables));
    },
  };
}
