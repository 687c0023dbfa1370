import { failed } from '../../../shared/claims/failed.ts';
import { messageOf } from '../../../shared/errors.ts';
import { findRef, isMany, refsOf } from '../../../shared/git/refs.ts';
import { cut, oneLine } from '../../../shared/text.ts';
import type { Exchange, Log } from '../exchange.ts';
import { deliver } from './deliver.ts';
import { holdThroughOutage } from './hold.ts';
import { FLUSH, GitBody, packet, startReply } from './packets.ts';
import type { PushGate } from './push-gate.ts';
import { withQuarantinedPack, type Quarantine } from './quarantine.ts';
import { claimRef, essentialRefs, type Remote } from './remote.ts';
import { NO_COMMIT, parseUpdates, soleUpdate, type Update } from './updates.ts';

/** `delete-refs` makes git send a deletion, so that it can be told what to push in its place. */
const CAPABILITIES = 'report-status delete-refs atomic ofs-delta object-format=sha1';
const MAX_REASON_LENGTH = 1000;

export async function advertisePush(
  remote: Remote,
  exchange: Exchange,
  gate: PushGate,
  log: Log,
): Promise<void> {
  const { repository, mirror } = remote;
  const fetch = async (): Promise<void> => {
    gate.refuseIfClosed();
    await mirror.fetch(await remote.access('push', exchange.signal), exchange.signal);
  };
  await holdThroughOutage(fetch, exchange.signal, log).catch((error: unknown) => {
    noteFailure(remote, error);
    throw error;
  });
  const list = await mirror.refs();
  const shown = isMany(list)
    ? essentialRefs(repository).map((name) => [name, findRef(list, name)])
    : [...refsOf(list, '')];
  const lines = shown
    .filter(([name, id]) => id !== undefined && (name !== claimRef(repository) || id !== repository.merged))
    .map(([name, id]) => `${id} ${name}`);
  const [first = `${NO_COMMIT} capabilities^{}`, ...others] = lines;
  const refs = [`${first}\0${CAPABILITIES}`, ...others].map((line) => packet(`${line}\n`));
  const advertisement = Buffer.concat([packet('# service=git-receive-pack\n'), FLUSH, ...refs, FLUSH]);
  startReply(exchange.response, 'git-receive-pack-advertisement').end(advertisement);
}

/** Stands in for `git receive-pack`, so that nothing is stored here and only the origin's answer is passed on. */
export async function servePush(remote: Remote, exchange: Exchange, gate: PushGate, log: Log): Promise<void> {
  const { name, branch, defaultBranch } = remote.repository;
  const body = new GitBody(exchange.request);
  const updates = parseUpdates(await body.lines());
  let report: Buffer | undefined;
  // Before a large push, git probes with a request that has no update.
  if (updates.length > 0) {
    try {
      gate.refuseIfClosed();
      const update = soleUpdate(updates, remote.repository);
      const attempt = (quarantine: Quarantine): Promise<void> =>
        gate.pass(async (signal) => {
          // Access is requested only after the upload, since the sandbox decides how long that takes.
          const access = await remote.access('push', exchange.signal);
          const pushed = await deliver({ remote, update, quarantine, access, signal });
          remote.pushed = pushed;
          const merge = pushed === update.to ? '' : `, with ${defaultBranch} merged in as GitHub requires`;
          log(`Pushed ${update.to} to ${branch} in ${name}${merge}.`);
        });
      await withQuarantinedPack(remote.mirror, body.rest(), exchange.signal, (quarantine) =>
        holdThroughOutage(() => attempt(quarantine), exchange.signal, log),
      );
      report = reportOf(updates, undefined);
    } catch (error) {
      const reason = noteFailure(remote, error);
      log(`Refused a push to ${name}: ${exchange.signal.aborted ? 'The sandbox hung up.' : reason}`);
      report = reportOf(updates, reason);
    }
  }
  await body.discard();
  startReply(exchange.response, 'git-receive-pack-result').end(report);
}

/** Returns the reason. */
function noteFailure({ pushFailures }: Remote, error: unknown): string {
  const reason = cut(oneLine(messageOf(error)), MAX_REASON_LENGTH);
  pushFailures.push(failed('push_failed', reason));
  return reason;
}

function reportOf(updates: Update[], refusal: string | undefined): Buffer {
  const lines = updates.map(({ ref }) => (refusal === undefined ? `ok ${ref}\n` : `ng ${ref} ${refusal}\n`));
  return Buffer.concat([packet('unpack ok\n'), ...lines.map(packet), FLUSH]);
}
