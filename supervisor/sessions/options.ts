import type { Client } from '../../shared/client/client.ts';
import type { Agent } from '../agents/agent.ts';
import type { Sandbox } from '../sandboxes/sandbox.ts';
import type { SecretSearch } from '../secrets/search.ts';

export interface SessionsOptions {
  sandbox: Sandbox;
  agent: Pick<Agent, 'program' | 'transcripts'>;
  /** Holds the item key. */
  api: Client;
  item: number;
  /** Where the copies are kept. */
  folder: string;
  secrets: SecretSearch;
  note(line: string): void;
}

/** The problems in collecting a build's transcripts, which the control plane's records do not show. */
export interface TranscriptProblems {
  /** Why the sandbox's transcripts could not be listed. */
  unavailable: string | undefined;
  sessions: { traceId: string; subagent: boolean; duplicates: number; problem: string | undefined }[];
}

/**
 * How much of each transcript is read. Reading whole files also finds a change in the part that was read before.
 */
export type ReadMode = 'new lines' | 'whole files';
