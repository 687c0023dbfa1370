import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { TestRepository } from '../support/git.ts';
import { COMMIT_AND_PUSH, TestHome } from '../support/home.ts';
import { cpuDuring } from './cpu.ts';
import { atMost, median, ROUNDS, show, untilPrinted } from './measure.ts';
import { THREE_CHECKS } from './peers.ts';

const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const SECRETS = {
  ...Object.fromEntries(
    [1, 2, 3, 4].map((n) => [`TOKEN_${n}`, { value: randomBytes(30).toString('base64') }]),
  ),
  KEY: { value: String(privateKey.export({ type: 'pkcs8', format: 'pem' })) },
};
/** Twenty files of 14 kB. */
const CHANGE = 'for n in $(seq 20); do seq $n $((n + 3000)) > $n.txt; done';

/** Returns a function that builds one item, and gives the milliseconds to its verdict and of CPU in all. */
async function claims(secrets: object) {
  const command = `${CHANGE}; ${COMMIT_AND_PUSH}`;
  const home = new TestHome({ runner: { isolation: 'builtin:bubblewrap', command, secrets } });
  const { pid } = await home.dev();
  const repository = TestRepository.bare(THREE_CHECKS);
  return async () => {
    const item = await home.item(repository);
    let ms = 0;
    const cpu = await cpuDuring(pid, async () => {
      ms = await untilPrinted(() => home.cli('work', 'build', '--item', item, '--wait'));
      await expect.poll(() => home.supervisors()).toEqual([]);
    });
    return { ms, cpu };
  };
}

test('a short claim with five secrets, against one with none, whose push and logs are not searched', async () => {
  const [plain, searched] = [await claims({}), await claims(SECRETS)];
  const rounds = [];
  // The first round fills caches. The order changes, so that neither always follows the other's clean-up.
  for (let round = 0; round <= 2 * ROUNDS; round++) {
    rounds.push(
      round % 2
        ? { without: await plain(), with: await searched() }
        : { with: await searched(), without: await plain() },
    );
  }

  for (const [unit, name] of [
    ['cpu', 'CPU time'],
    ['ms', 'time to the verdict'],
  ] as const) {
    const [without, withSecrets] = (['without', 'with'] as const).map((side) =>
      median(rounds.slice(1).map((round) => round[side][unit])),
    ) as [number, number];
    show(`${name}, no secret`, without, 'ms');
    show(`${name}, five secrets`, withSecrets, 'ms');
    atMost(5, `what they add to the ${name}`, 100 * (withSecrets / without - 1), '%');
  }
});
