import { createHmac, randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import type { Json } from './description.ts';

export interface Delivery {
  id: string;
  event: string;
  payload: Json;
  /** The receiver's last answer. 0 when it could not be reached. */
  status?: number;
}

const published: { name: string; examples: Json[] }[] = createRequire(import.meta.url)(
  '@octokit/webhooks-examples',
);

export function publishedExample(event: string, action?: string): Json {
  const { examples } = published.find(({ name }) => name === event)!;
  return examples.find((example) => example.action === action) ?? examples[0]!;
}

/** Signed deliveries, sent one after another. None is sent until `url` is set. */
export class Webhooks {
  readonly secret = randomUUID();
  /** Every event, whether it was sent or not. */
  readonly deliveries: Delivery[] = [];
  url: string | undefined;
  /** `hold` keeps new deliveries back until `release`. */
  mode: 'deliver' | 'drop' | 'hold' = 'deliver';
  readonly #held: Delivery[] = [];
  #queue: Promise<unknown> = Promise.resolve();

  /** Lays the fields over GitHub's published example of the event. */
  emit(event: string, fields: Json): void {
    const delivery = {
      id: randomUUID(),
      event,
      payload: { ...publishedExample(event, fields.action), ...fields },
    };
    this.deliveries.push(delivery);
    if (this.mode === 'hold') this.#held.push(delivery);
    if (this.mode === 'deliver') void this.send(delivery);
  }

  async release(): Promise<void> {
    this.mode = 'deliver';
    await Promise.all(this.#held.splice(0).map((delivery) => this.send(delivery)));
  }

  /** Sends a delivery, or repeats it, and gives the answer's status. */
  async send(delivery: Delivery, secret: string = this.secret): Promise<number | undefined> {
    const { url } = this;
    if (url === undefined) return undefined;
    const body = JSON.stringify(delivery.payload);
    const headers = {
      'content-type': 'application/json',
      'x-github-event': delivery.event,
      'x-github-delivery': delivery.id,
      'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
    };
    const sent = this.#queue
      .then(() => fetch(url, { method: 'POST', headers, body, signal: AbortSignal.timeout(10_000) }))
      .then(async (reply) => (await reply.arrayBuffer(), reply.status))
      .catch(() => 0);
    this.#queue = sent;
    return (delivery.status = await sent);
  }

  /** Waits until everything that is on its way has been answered. */
  async settled(): Promise<void> {
    await this.#queue;
  }
}
