import type { ItemRef, NotificationRef, QueueRef, RepositoryRef } from './contracts.ts';

/** Raised when a control plane can no longer work with older runners. It is not the package's version. */
export const RUNNER_PROTOCOL = 2;

export const CONTROL_QUEUE = 'control';
export const NOTIFY_QUEUE = 'notify';
export const POLL_QUEUE = 'poll';

/** Workflow types that are started by name. Each is also the name of an export of `workflows/index.ts`. */
export const ITEM_WORKFLOW = 'item';
export const MERGE_QUEUE_WORKFLOW = 'mergeQueue';
export const NOTIFY_WORKFLOW = 'notify';
export const POLL_WORKFLOW = 'poll';
export const REPLY_WORKFLOW = 'reply';
export const SCHEDULE_WORKFLOW = 'scheduled';
export const SWEEP_WORKFLOW = 'sweep';
export const WATCH_WORKFLOW = 'watch';

/** The failure type of an error that an activity threw, as opposed to a timeout or a worker's shutdown. */
export const MACHINERY_ERROR = 'MachineryError';
/** A claim gives up on a step after this many of them. */
export const MAX_MACHINERY_ERRORS = 6;

/** `factory` is the factory's slug, here and in every reference. */
export function itemWorkflowId({ factory, item }: ItemRef): string {
  return `item/${factory}/${item}`;
}

/** `ordinal` counts the item's claims from 1. */
export function claimWorkflowId({ factory, item }: ItemRef, ordinal: number): string {
  return `claim/${factory}/${item}/${ordinal}`;
}

export function mergeQueueWorkflowId({ factory, repository, branch }: QueueRef): string {
  return `merge/${factory}/${repository}/${branch}`;
}

export function watchWorkflowId({ factory, repository }: RepositoryRef, id: string): string {
  return `watch/${factory}/${repository}/${id}`;
}

export function replyWorkflowId({ factory }: RepositoryRef, id: string): string {
  return `reply/${factory}/${id}`;
}

export function notifyWorkflowId({ factory, id }: NotificationRef): string {
  return `notify/${factory}/${id}`;
}

/** `unique` tells it from an earlier schedule of that name. */
export function scheduleId(factory: string, name: string, unique: string): string {
  return `schedule/${factory}/${name}/${unique}`;
}

export function factoryQueue(factory: string): string {
  return `factory/${factory}`;
}

/** Where the claims that choose an agent wait. A runner polls those of the agents that it has. */
export function agentQueue(ofFactory: string, agent: string): string {
  return `${ofFactory}/agent/${agent}`;
}

export function hostQueue(factory: string, host: string): string {
  return `host/${factory}/${host}`;
}
