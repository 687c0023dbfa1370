import type { Client } from '../../shared/client/client.ts';
import type { LinkedSession } from '../../shared/schemas/sessions.ts';

/** Where sessions are sent. */
export interface SessionStore {
  link(id: string, session: LinkedSession): Promise<unknown>;
  append(id: string, place: { copy: string; offset: number }, piece: Buffer): Promise<unknown>;
}

/** With the caller's own key. */
export function storeOfItem(api: Client, item: number): SessionStore {
  return {
    link: (id, body) => api.call('PUT /v1/items/:item/sessions/:id', { params: { item, id }, body }),
    append: (id, query, body) =>
      api.call('PUT /v1/items/:item/sessions/:id/transcript', { params: { item, id }, query, body }),
  };
}

/** With the runner's key, which unlike the item key still serves when the claim has ended. */
export function storeOfClaim(api: Client, claim: string): SessionStore {
  return {
    link: (id, body) => api.call('PUT /v1/claims/:claim/sessions/:id', { params: { claim, id }, body }),
    append: (id, query, body) =>
      api.call('PUT /v1/claims/:claim/sessions/:id/transcript', { params: { claim, id }, query, body }),
  };
}
