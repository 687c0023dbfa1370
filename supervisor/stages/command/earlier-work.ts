import type { Restored } from '../../../shared/claims/unpushed.ts';
import { Failure, hasCode, messageOf } from '../../../shared/errors.ts';
import type { Patch } from '../../../shared/schemas/items.ts';
import type { WatchedCheckout } from '../../checkpoints/watched-checkout.ts';
import type { ClaimJob } from '../../claim/claim-job.ts';
import type { Sandbox } from '../../sandboxes/sandbox.ts';

/** What became of the work that an earlier claim left in a repository. */
export interface EarlierWork {
  patch: Patch;
  restored: Restored | 'failed';
  /** Where an older version's patch is in the sandbox. */
  patchFile?: string;
}

const NOTES: Record<Restored, string> = {
  'as it was': 'is restored',
  rebased: 'is restored, on top of what the origin has gained',
  aside: 'conflicts with what the origin has gained',
};

/** Puts a claim's unpushed work into the checkout. If that fails, the work stays stored and the build goes on. */
export async function restoreEarlierWork(
  job: ClaimJob,
  sandbox: Sandbox,
  checkout: WatchedCheckout,
  patch: Patch,
): Promise<EarlierWork> {
  const { api, spec, stopping: signal, logs } = job;
  const { claim, repository, checkpoint } = patch;
  const params = { item: spec.ref.item, claim };
  const patchFile = `${sandbox.paths.scratch}/unpushed/${repository}.patch`;
  const download = async (): Promise<void> => {
    if (!checkpoint) {
      const request = { params, query: { repository }, signal };
      return sandbox.put(patchFile, await api.call('GET /v1/items/:item/claims/:claim/patch', request));
    }
    const request = { params, query: { repository, commit: checkpoint.commit }, signal };
    return checkout.addPack(await api.call('GET /v1/items/:item/claims/:claim/checkpoint', request));
  };
  const subject = `${repository}: what claim ${claim} left unpushed`;
  try {
    // A download can break off.
    await download().catch(download);
    const restored = await checkout.restore(checkpoint ?? { patchFile });
    logs.note(`${subject} ${NOTES[restored]}.`);
    return { patch, restored, ...(!checkpoint && { patchFile }) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    // A checkpoint that came late has replaced this one, and another try of provision gets that.
    if (hasCode(error, 'checkpoint_replaced')) throw new Error(messageOf(error), { cause: error });
    logs.note(`${subject} could not be restored. ${error.message}`);
    return { patch, restored: 'failed' };
  }
}
