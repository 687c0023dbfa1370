import type { Attachment } from '../../../shared/schemas/conversation.ts';
import type { BuildSandbox } from '../../build/build-sandbox.ts';
import type { ClaimJob } from '../../claim/claim-job.ts';

/** The sandbox's folder that `OUTERLAYER_ATTACHMENTS` names. */
export class AttachmentFolder {
  readonly #job: ClaimJob;
  readonly #build: BuildSandbox;
  readonly #present = new Set<string>();

  constructor(job: ClaimJob, build: BuildSandbox) {
    this.#job = job;
    this.#build = build;
  }

  /** Downloads those that it lacks. */
  async add(attachments: Attachment[]): Promise<void> {
    const { api, spec, stopping: signal } = this.#job;
    const { sandbox, attachmentFolder } = this.#build;
    for (const { id, name } of attachments.filter((one) => !this.#present.has(one.id))) {
      const params = { item: spec.ref.item, id };
      const content = await api.call('GET /v1/items/:item/attachments/:id', { params, signal });
      await sandbox.put(`${attachmentFolder}/${name}`, content);
      this.#present.add(id);
    }
  }
}
