import type { AgentName } from '../../shared/schemas/settings.ts';
import type { Agent } from '../agents/agent.ts';
import type { Sandbox } from '../sandboxes/sandbox.ts';
import type { SecretSearch } from '../secrets/search.ts';
import type { KnownLines, Part } from './parts.ts';
import type { SessionStore } from './store.ts';

export interface SessionsOptions {
  sandbox: Sandbox;
  agent: Pick<Agent, 'program' | 'transcripts'>;
  store: SessionStore;
  builder: BuilderSessions;
  /** Where the copies are kept. */
  folder: string;
  secrets: SecretSearch;
  note(line: string): void;
}

/** The builder's own session, as opposed to one that a command of the build starts. */
export interface OwnSession {
  id: string;
  agent: AgentName;
  /** Set when it goes on from earlier claims. */
  part?: Part | undefined;
}

/** What is known of the builder's sessions. It fills as the command starts. */
export interface BuilderSessions {
  own?: OwnSession;
  /** The transcript that was put into the sandbox. Its lines are stored already. */
  resumed?: { id: string; part: Part; known: KnownLines };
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
