import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../../workers/stack/ports.ts';
import { hasDocker, useDocker } from '../../support/docker.ts';
import { temporaryFolder, TestRepository } from '../../support/git.ts';
import { COMMIT_AND_PUSH, gate, hostCheck, statesOf, TestHome } from '../../support/home.ts';
import { shareStack } from '../../support/shared-stack.ts';

const stack = shareStack({}, { RUNNER_ONLY: 'only-the-runner-knows' });

function sandboxTests(flagsOf: () => string[]) {
  async function run(home: TestHome, { folder }: TestRepository, command: string, ...more: string[]) {
    const flags = flagsOf();
    const item = await home.json('run', folder, '--command', command, ...flags, ...more);
    expect(item.claims[0].isolation).toBe(flags.length > 0 ? 'builtin:container' : 'builtin:bubblewrap');
    return item;
  }

  test("a build sees no real key, none of the runner's files or variables, and no server of the host", async () => {
    let reached = 0;
    const server = createServer((_, reply) => reply.end(String(++reached))).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => void server.close());
    const { home } = await stack();
    const command = `env; cat .git/config; outerlayer work show > /dev/null && echo api works
      cat ${home.path}/runner/connection.json ${home.path}/runner/jobs/*/item-key ${home.path}/stack/keys.json
      git ls-remote http://127.0.0.1:${(server.address() as { port: number }).port}/ || echo no network`;

    await run(home, TestRepository.create(), command);

    const log = home.jobFile('command.log');
    expect(log).toMatch(/api works.*No such file.*no network/s);
    expect(log).not.toContain('only-the-runner-knows');
    expect(log.match(/ol(item|run|mem|admin)_\S+/g)).toEqual([expect.stringContaining('placeholder')]);
    expect(reached).toBe(0);
  });

  test('a build that edits its validators, criteria and hooks, and records its own pass, changes no check', async () => {
    const mark = join(temporaryFolder(), 'a-hook-ran');
    const repository = TestRepository.create({
      ...hostCheck('fails', 'false'),
      ...hostCheck('passes', 'true'),
    });
    const { home } = await stack();
    const command = `
      sed -i s/false/true/ .outerlayer/validators/fails.yaml; rm .outerlayer/validators/passes.yaml
      ${COMMIT_AND_PUSH} && outerlayer emit fails --result pass || exit 1
      echo '[]' > /tmp/none.json; outerlayer emit criteria /tmp/none.json && exit 1
      mkdir -p .git/hooks; for hook in post-checkout reference-transaction pre-auto-gc fsmonitor; do
        printf '#!/bin/sh\\ntouch ${mark}\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook
      done
      git config core.fsmonitor .git/hooks/fsmonitor`;
    const criteria = home.write('criteria.md', '- `AC-1` It works\n');

    const item = await run(home, repository, command, '--criteria', criteria);

    expect(item).toMatchObject({ claims: [{ status: 'succeeded' }], criteria: [{ id: 'AC-1' }] });
    expect(statesOf(item)).toEqual({ fails: 'exit_status', passes: 'pass', 'checks:changed': 'fail' });
    expect(existsSync(mark)).toBe(false);
  });

  test('a build can push its own branch alone, also by force', async () => {
    const repository = TestRepository.create();
    const { home } = await stack();
    const command = `${COMMIT_AND_PUSH} && git tag v1 && git commit -q --amend -m Again || exit 1
      for refs in HEAD:main v1 ":$OUTERLAYER_BRANCH" "+HEAD HEAD:refs/heads/second"; do git push origin $refs && exit 1; done
      git push --force`;

    const { item, claims } = await run(home, repository, command);

    expect(claims).toMatchObject([{ status: 'succeeded' }]);
    expect(repository.git('for-each-ref', '--format=%(refname:lstrip=2) %(subject)')).toBe(
      `main Start\nouterlayer/local/${item} Again`,
    );
  });
}

describe('in bubblewrap', () => {
  sandboxTests(() => []);
});

describe.skipIf(!hasDocker())('in a container', () => {
  let docker: Awaited<ReturnType<typeof useDocker>>;
  beforeAll(async () => void (docker = await useDocker()));

  sandboxTests(() => ['--image', docker.image]);

  test('a missing image is refused in one line', async () => {
    // The name points at a closed port on loopback, so that the engine asks no real registry for it.
    const image = `127.0.0.1:${await freePort()}/missing`;
    const { exitCode, stderr } = await new TestHome({}, { DOCKER_HOST: docker.host }).cli(
      'run',
      '.',
      '--command',
      'true',
      '--image',
      image,
    );
    expect({ exitCode, lines: stderr.split('\n') }).toEqual({
      exitCode: 2,
      lines: [expect.stringContaining(image)],
    });
  });
});

test("a claim's history holds the 24-hour timer, and no key and no output", async () => {
  const { home } = await stack();
  const overrides = { command: `echo words-of-the-build; ${gate('go')}; ${COMMIT_AND_PUSH}` };
  const item = await home.item(TestRepository.create(hostCheck('any', 'echo words-of-the-check')), {
    overrides,
  });
  const { workflowId } = await home.build(item);
  await home.printed('at go');
  const itemKey = home.jobFile('item-key');
  home.openGate('go');
  await home.ended(item);

  const { workflow } = await home.temporal();
  const histories = await Promise.all(
    [workflowId, `item/local/${item}`].map((id) => workflow.getHandle(id).fetchHistory()),
  );
  const events = histories.flatMap((history) => history.events!);
  const text = JSON.stringify(events);
  const decoded = [...text.matchAll(/"data":"([^"]*)"/g)]
    .map(([, data]) => Buffer.from(data!, 'base64').toString())
    .join('\n');

  expect(decoded).toContain('"hostQueue"');
  for (const secret of [itemKey, ...Object.values<string>(home.stack().keys), 'words-of-the']) {
    expect(text + decoded).not.toContain(secret);
  }
  const timers = events.map((event) =>
    Number(event.timerStartedEventAttributes?.startToFireTimeout?.seconds),
  );
  expect(timers).toContain(24 * 60 * 60);
});
