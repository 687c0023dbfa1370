import { expect, test } from 'vitest';
import { TestRepository } from '../support/git.ts';
import { offerHistory } from '../support/histories.ts';
import { gate, TestHome } from '../support/home.ts';

test("a cancel of a waiting claim, of an item's workflow and by Ctrl-C on dev each end their claims alone", async () => {
  const home = new TestHome({ runner: { name: 'main', command: gate('never') } });
  const dev = await home.dev();
  const { temporalUi } = home.stack();
  expect((await fetch(temporalUi)).status).toBe(200);
  const { workflow } = await home.temporal();
  const statusOf = async (id: string) => (await workflow.getHandle(id).describe()).status.name;
  const repository = TestRepository.create();
  const [item, second, third] = [
    await home.item(repository),
    await home.item(repository),
    await home.item(repository),
  ];
  await home.build(item);
  await home.printed('at never');
  for (const one of [item, second, third]) await home.build(one);

  await home.json('work', 'cancel', '--item', second);
  expect((await home.ended(second)).claims).toMatchObject([{ status: 'cancelled', ranAgent: false }]);
  // The runner has one slot.
  expect((await home.show(third)).claims).toMatchObject([{ status: 'waiting' }]);
  const [job] = home.jobs();

  await workflow.getHandle('item/local/1').cancel();

  expect((await home.ended(item)).claims).toMatchObject([
    { status: 'cancelled', ranAgent: true },
    { status: 'cancelled' },
  ]);
  await expect.poll(() => home.processes().filter(({ command }) => command.includes(job!))).toEqual([]);
  await expect.poll(() => statusOf('item/local/1')).toBe('CANCELLED');
  await expect.poll(() => statusOf('claim/local/1/1')).toBe('CANCELLED');
  await offerHistory(home, 'item-cancelled', 'item/local/1');
  await offerHistory(home, 'claim-cancelled', 'claim/local/1/1');

  await home.printed('at never\nat never');
  expect((await dev.stop('SIGINT')).exitCode).toBe(0);
  expect([home.processes(), home.jobs().length]).toEqual([[], 2]);

  // A temporary stack, which has no UI, comes between the two.
  expect((await home.cli('work', 'list', '--state', 'needs-person', '--search', 'CHANGE')).stdout).toMatch(
    /^1 +cancelled .* A change \(Cancelled by Temporal\.\)$/m,
  );
  await home.dev('--no-runner');
  expect(home.stack().temporalUi).toBe(temporalUi);
  expect((await home.show(third)).claims).toMatchObject([{ status: 'cancelled' }]);
  expect((await home.cli('runner', 'list')).stdout).toMatch(/^main +stopped +It was shut down/);
});
