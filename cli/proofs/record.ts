import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Client } from '../../shared/client/client.ts';
import { Refusal } from '../../shared/errors.ts';
import { MAX_PROOFS_CAUSE_LENGTH } from '../../shared/limits.ts';
import { PROOFS_FILE } from '../../shared/proofs/proofs-file.ts';
import type { Proof, ProofsReport } from '../../shared/proofs/report.ts';
import { cut } from '../../shared/text.ts';
import { tell } from '../output.ts';
import { checkoutAt, type Checkout } from './checkout.ts';
import { collect } from './collect.ts';
import { confirmPassed, reportOf } from './confirm.ts';
import { findTests, readProofsFile, readSuiteCommands, textOf, type Tests } from './find-tests.ts';
import { NotRecorded } from './not-recorded.ts';
import type { ItemCheckout } from './item-checkouts.ts';
import { Runs, type Run } from './runs.ts';

interface Destination extends ItemCheckout {
  api: Client;
  item: number;
}

/** Records each proof that is not current in the first checkout that can, and reports on all of them. */
export async function recordProofs(
  api: Client,
  item: number,
  checkouts: ItemCheckout[],
  declared: Proof[],
): Promise<ProofsReport> {
  let proofs = declared;
  const causes: string[] = [];
  const reasons = new Map<string, string[]>();
  for (const checkout of checkouts) {
    const named = (text: string): string =>
      checkouts.length > 1 ? `in ${checkout.repository}, ${text}` : text;
    const report = await recordIn({ ...checkout, api, item }, proofs);
    if (report.cause === undefined) return { proofs: report.proofs };
    causes.push(named(report.cause));
    for (const { id, reason } of report.proofs)
      if (reason !== undefined) reasons.set(id, [...(reasons.get(id) ?? []), named(reason)]);
    proofs = report.proofs.map(({ id, kind, state }) => ({ id, kind, state }));
  }
  return {
    proofs: proofs.map((proof) =>
      proof.state === 'current' ? proof : { ...proof, reason: reasons.get(proof.id)?.join('; ') },
    ),
    cause: cut(causes.join('; '), MAX_PROOFS_CAUSE_LENGTH),
  };
}

async function recordIn(to: Destination, proofs: Proof[]): Promise<ProofsReport> {
  const notCurrent = proofs.filter(({ state }) => state !== 'current');
  const scratch = await mkdtemp(join(tmpdir(), 'outerlayer-proofs-'));
  try {
    const checkout = await checkoutAt(to.folder, to.commit);
    const { setup, runners } = await readProofsFile(checkout);
    const ids = notCurrent.map(({ id }) => id);
    const tests = findTests(checkout, runners, ids);
    const runs = new Runs(checkout.root, scratch);
    if ([...tests.values()].some((list) => list.length > 0)) await runs.setUp(setup);
    const after: Proof[] = [];
    for (const proof of proofs) {
      const its = tests.get(proof.id);
      after.push(its ? await recordOne(to, checkout, proof, its, runs) : proof);
    }
    const causes = after.flatMap(({ id, reason }) => (reason === undefined ? [] : `${id}: ${reason}`));
    return {
      proofs: after,
      cause: causes.length > 0 ? cut(causes.join('; '), MAX_PROOFS_CAUSE_LENGTH) : undefined,
    };
  } catch (error) {
    if (!(error instanceof NotRecorded)) throw error;
    const reason = error.message;
    tell(`Recorded nothing: ${reason}`);
    return {
      proofs: proofs.map((proof) => (proof.state === 'current' ? proof : { ...proof, reason })),
      cause: reason,
    };
  } finally {
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function recordOne(
  to: Destination,
  checkout: Checkout,
  proof: Proof,
  tests: Tests[],
  runs: Runs,
): Promise<Proof> {
  const { id, kind } = proof;
  try {
    if (tests.length === 0) throw new NotRecorded(`no test under a glob of ${PROOFS_FILE} names it`);
    const passed: Run[] = [];
    for (const one of tests) passed.push(await runs.test(one));
    const { name, body } = collect(proof, passed);
    // Any other kind is a file, which shows that its test ran.
    const suites = kind === 'test' ? readSuiteCommands(checkout) : [];
    for (const one of tests) {
      const run = await runs.test(one);
      const report = reportOf(run) ?? (await reportOfSuites(runs, suites));
      const texts = new Map(one.files.map((path) => [path, textOf(join(checkout.root, path))]));
      confirmPassed(id, texts, run, report);
    }
    await to.api.call('POST /v1/items/:item/artifacts', {
      params: { item: to.item },
      query: { name, kind, for: id, commit: to.commit },
      body,
    });
    tell(`Recorded ${name} as the ${kind} for ${id}.`);
    return { ...proof, state: 'current' };
  } catch (error) {
    if (!(error instanceof NotRecorded || error instanceof Refusal)) throw error;
    tell(`Did not record ${id}: ${error.message}`);
    return { ...proof, reason: error.message };
  }
}

/** Undefined when none wrote one. */
async function reportOfSuites(runs: Runs, commands: string[]): Promise<ReturnType<typeof reportOf>> {
  const reports = [];
  for (const command of commands) reports.push(reportOf(await runs.suite(command)));
  return reports.some(Boolean) ? reports.flatMap((tests) => tests ?? []) : undefined;
}
