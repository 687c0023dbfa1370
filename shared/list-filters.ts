/** Where an item stands in the work list. Each item is in exactly one; `control/store/list-state.ts` says which. */
export const LIST_STATES = ['needs-person', 'building', 'merging', 'not-built', 'merged', 'closed'] as const;

/**
 * `failed` and `ready` are among those that need a person, and `queued` and `running` make up `building`. `open` is
 * every item that is neither merged nor closed.
 */
export const LIST_FILTERS = [...LIST_STATES, 'failed', 'ready', 'queued', 'running', 'open', 'all'] as const;
