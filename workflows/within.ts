import { CancellationScope, sleep } from '@temporalio/workflow';

/** Runs `work` against a timer. When the timer wins, `work` is cancelled and the result is undefined. */
export async function within<Result>(
  limit: { ms: number; summary: string },
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  const scope = new CancellationScope();
  try {
    return await scope.run(() =>
      Promise.race([sleep(limit.ms, { summary: limit.summary }).then(() => undefined), work()]),
    );
  } finally {
    scope.cancel();
  }
}
