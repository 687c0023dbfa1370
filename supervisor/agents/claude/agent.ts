import { shellQuoted } from '../../../shared/text.ts';
import type { AgentKind, TranscriptFormat } from '../agent.ts';
import { runBuilder } from './builder.ts';
import { judgeWording, runJudge } from './judge.ts';
import { findTranscripts, projectsFolder } from './local-transcripts.ts';
import { claudeVariables, credentialProblem, credentialSecrets, modelRoute } from './model.ts';
import { claudeProgram, installClaude, noClaudeReason } from './program.ts';
import { transcriptIdentity, transcriptPath } from './transcript-identity.ts';
import { TranscriptReader } from './transcript-reader.ts';

/** Names for which Claude Code picks a current model. */
const ALIAS = /^(default|best|sonnet|opus|haiku|opusplan)(\[\w+\])?$/;

const transcripts: TranscriptFormat = {
  title: 'Claude Code',
  identify: transcriptIdentity,
  pathOf: transcriptPath,
  localFolder: projectsFolder,
  resumeCommand: (sessionId) => `claude --resume ${shellQuoted(sessionId)}`,
  newReader: () => new TranscriptReader(),
  findLocal: findTranscripts,
};

/** Anthropic's Claude Code. */
export const claude: AgentKind = {
  transcripts,
  secrets: credentialSecrets,
  async install({ claude: { executable, credentialFile }, command }, folder, tell) {
    // It is the default agent, so it is also chosen by settings that can never start it.
    const mayRun = credentialFile !== undefined || /\bclaude\b/.test(command ?? '');
    if (executable === undefined && mayRun) await installClaude(folder, tell);
  },
  credentialProblem,
  configure(settings, folder) {
    const program = claudeProgram(settings.claude.executable, folder);
    return {
      program,
      transcripts,
      model:
        settings.claude.model === undefined || ALIAS.test(settings.claude.model)
          ? undefined
          : settings.claude.model,
      skillsFolder: '.claude/skills',
      credentialProblem: () => credentialProblem(settings),
      modelRoute: () => modelRoute(settings),
      variables: (sandbox) => claudeVariables(sandbox, settings),
      whyNotStarted: (environment) => noClaudeReason(program, environment),
      build: (run) => runBuilder(run, program),
      judgeWording,
      judge: (run) => runJudge(run, program, claudeVariables(run.sandbox, settings)),
    };
  },
};
