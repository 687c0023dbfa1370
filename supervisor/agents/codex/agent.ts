import type { AgentKind, TranscriptFormat } from '../agent.ts';
import { runBuilder } from './builder.ts';
import { codexResume } from './command-line.ts';
import { judgeWording, runJudge } from './judge.ts';
import { findTranscripts, sessionsFolder } from './local-transcripts.ts';
import { credentialProblem, credentialSecrets, openAiRoute, openAiVariables } from './openai.ts';
import { codexProgram, installCodex, noCodexReason } from './program.ts';
import { transcriptIdentity, transcriptPath } from './transcript-identity.ts';
import { TranscriptReader } from './transcript-reader.ts';

/** Codex's own default is a model whose price is not known here, so no spending limit could hold for it. */
const DEFAULT_MODEL = 'gpt-6.2-sol';

const transcripts: TranscriptFormat = {
  title: 'Codex',
  identify: transcriptIdentity,
  pathOf: transcriptPath,
  localFolder: sessionsFolder,
  resumeCommand: codexResume,
  newReader: () => new TranscriptReader(),
  findLocal: findTranscripts,
};

/** OpenAI's Codex. */
export const codex: AgentKind = {
  transcripts,
  secrets: credentialSecrets,
  credentialProblem,
  async install(settings, folder, tell) {
    if (settings.codex.executable === undefined) await installCodex(folder, tell);
  },
  configure(settings, folder) {
    const program = codexProgram(settings.codex.executable, folder);
    const model = settings.codex.model ?? DEFAULT_MODEL;
    return {
      program,
      transcripts,
      model,
      skillsFolder: '.agents/skills',
      credentialProblem: () => credentialProblem(settings),
      modelRoute: () => (credentialProblem(settings) === undefined ? openAiRoute(settings) : undefined),
      variables: (sandbox) => openAiVariables(sandbox, model),
      whyNotStarted: noCodexReason,
      build: (run) => runBuilder(run, model),
      judgeWording,
      judge: (run) => runJudge(run, model),
    };
  },
};
