import { z } from 'zod';
import { entryProblem } from '../network/allow-list.ts';
import { NotifySettings } from './notify.ts';
import { SecretVariables, Variables } from './variables.ts';

export const Isolation = z.enum(['builtin:container', 'builtin:bubblewrap', 'builtin:vm', 'hooks']);
export type Isolation = z.infer<typeof Isolation>;

export const AgentName = z.enum(['claude', 'codex']);
export type AgentName = z.infer<typeof AgentName>;

/** It becomes an argument of the agent's program, and a part of a URL. */
export const ModelName = z
  .string()
  .regex(/^\w[\w.:/@[\]-]{0,199}$/, 'expected the name of a model, such as "claude-sonnet-5"');
export const Usd = z.number().positive().max(1_000_000);

/** What one claim asks of its runner. What is left out is the runner's own setting. */
export const AgentChoices = z.strictObject({
  agent: AgentName.optional(),
  model: ModelName.optional(),
  maxUsd: Usd.optional(),
});
export type AgentChoices = z.infer<typeof AgentChoices>;

/** US dollars for a million tokens. Tokens read from a cache cost as much as other input, unless a price is given. */
export const Price = z.strictObject({
  input: z.number().min(0),
  output: z.number().min(0),
  cacheRead: z.number().min(0).optional(),
});
export type Price = z.infer<typeof Price>;

const Minutes = z.number().positive();
const Days = z.number().min(0).max(36_500);

export const Limits = z.strictObject({
  memoryMb: z.int().min(128).default(8192),
  /** Without it, a sandbox may use every core. */
  cpus: z.number().min(0.01).optional(),
  processes: z.int().min(32).default(4096),
});
export type Limits = z.infer<typeof Limits>;

export const VmSettings = z.strictObject({
  /** Without it, the newest in /boot. */
  kernel: z.string().startsWith('/', 'expected an absolute path').optional(),
  accelerator: z.enum(['auto', 'kvm', 'emulation']).default('auto'),
  diskGb: z.int().min(1).max(4096).default(32),
});
export type VmSettings = z.infer<typeof VmSettings>;

const AllowHosts = z.array(
  z.string().refine((entry) => entryProblem(entry) === undefined, {
    error: ({ input }) => entryProblem(String(input)),
  }),
);

export const RunnerSettings = z.strictObject({
  name: z
    .string()
    .regex(/^[A-Za-z0-9._-]{1,64}$/, 'expected 1 to 64 letters, digits, ".", "_" or "-"')
    .optional(),
  command: z.string().min(1).optional(),
  isolation: Isolation.optional(),
  image: z.string().min(1).optional(),
  limits: Limits.prefault({}),
  /** Shell lines, for the isolation `hooks`. */
  hooks: z
    .strictObject({ provision: z.string().min(1).optional(), cleanup: z.string().min(1).optional() })
    .prefault({}),
  vm: VmSettings.prefault({}),
  /** Host folders that bubblewrap shows read-only, with each one's `bin` on the `PATH`. */
  toolFolders: z.array(z.string().min(1)).default([]),
  allowHosts: AllowHosts.default([]),
  env: Variables.default({}),
  secrets: SecretVariables.default({}),
  /** For set-up alone, in the checks' sandbox too. */
  setupSecrets: SecretVariables.default({}),
  /** Certificates in PEM form that sandboxes and the model's route trust, besides the public authorities. */
  caFile: z.string().min(1).optional(),
  slots: z.int().min(1).default(1),
  /** At most 22 hours, so that the other stages fit into the item key's 24. */
  timeLimitMinutes: Minutes.max(1320).default(120),
  /** How often a running build's work goes to the control plane. */
  checkpointSeconds: z.number().min(1).max(3600).default(30),
  /** How long a question keeps the claim's slot. */
  askMinutes: z.number().min(0).max(1320).default(5),
  /** With less free space than this, the runner takes no work. */
  minFreeDiskMb: z.number().min(0).default(1024),
  /** How long job folders, and mirrors and images that are not used, stay on the host. */
  keepDays: Days.default(7),
  build: z
    .strictObject({
      setupMinutes: Minutes.max(1320).default(10),
      /** With more unchanged repositories than this besides the primary, each is set up only when the agent asks. */
      setUpOthers: z.int().min(0).default(3),
      /** What a `RUN` in a recipe's Dockerfile can reach. `default` is the engine's, which no allowHosts limits. */
      dockerfileNetwork: z.enum(['none', 'default']).default('none'),
      universalBase: z.string().min(1).default('node:22-bookworm'),
    })
    .prefault({}),
  proofs: z.strictObject({ timeLimitMinutes: Minutes.max(1320).default(30) }).prefault({}),
  tests: z
    .strictObject({
      /** For each run of a suite. */
      timeLimitMinutes: Minutes.max(1320).default(20),
      /** How many runs of one claim go side by side. By default, as many as a slot has cores, up to 4. */
      concurrency: z.int().min(1).max(5).optional(),
    })
    .prefault({}),
  agent: AgentName.default('claude'),
  /**
   * The most that one claim may spend on models, or null for no limit. The gateway supplies the default, since only a
   * limit that someone set refuses a model with no price.
   */
  maxUsd: Usd.nullish(),
  /** By the model's name. They add to the list prices, and replace them. */
  prices: z.record(z.string().min(1).max(200), Price).default({}),
  judge: z
    .strictObject({
      concurrency: z.int().min(1).max(64).default(4),
      /** Without it, the agent that builds also judges. */
      agent: AgentName.optional(),
    })
    .prefault({}),
  claude: z
    .strictObject({
      provider: z.enum(['anthropic', 'bedrock', 'vertex']).default('anthropic'),
      /** The only source of a model credential. */
      credentialFile: z.string().min(1).optional(),
      /** Replaces the provider's own address. */
      baseUrl: z.url({ protocol: /^https?$/ }).optional(),
      region: z
        .string()
        .regex(/^[a-z][a-z\d-]{1,40}$/, 'expected a region, such as "us-east-1" or "global"')
        .optional(),
      project: z
        .string()
        .regex(/^[a-z\d][a-z\d.:-]{0,99}$/, 'expected the id of a Google Cloud project')
        .optional(),
      /** Of an AWS credentials file. */
      profile: z.string().min(1).optional(),
      model: z.string().min(1).optional(),
      /** Replaces the pinned Claude Code. */
      executable: z.string().min(1).optional(),
    })
    .refine(({ provider, region }) => (provider === 'anthropic') === (region === undefined), {
      path: ['region'],
      error: 'expected with the provider "bedrock" or "vertex", and with no other',
    })
    .refine(({ provider, project }) => (provider === 'vertex') === (project !== undefined), {
      path: ['project'],
      error: 'expected with the provider "vertex", and with no other',
    })
    .prefault({}),
  codex: z
    .strictObject({
      credentialFile: z.string().min(1).optional(),
      baseUrl: z.url({ protocol: /^https?$/ }).default('https://api.openai.com/v1'),
      model: z.string().min(1).optional(),
      /** Replaces the pinned Codex, which is then not fetched. */
      executable: z.string().min(1).optional(),
    })
    .prefault({}),
  checks: z
    .strictObject({
      timeLimitMinutes: Minutes.max(1320).default(10),
      /** How many checks of one claim run at once, where their validators allow it. */
      concurrency: z.int().min(1).max(20).default(4),
    })
    .prefault({}),
  /** How old a snapshot may get, and how much all snapshots may take up together. */
  prepare: z
    .strictObject({
      maxAgeHours: z.number().positive().default(24),
      maxGb: z.number().positive().default(20),
    })
    .prefault({}),
});
export type RunnerSettings = z.infer<typeof RunnerSettings>;

export const GitHubSettings = z.strictObject({
  appId: z.union([z.int().positive(), z.string().regex(/^\d+$/)], "expected the App's id, which is a number"),
  privateKeyFile: z.string().min(1),
  /** Without it no webhook is taken, and the poll does all the work. */
  webhookSecretFile: z.string().min(1).optional(),
  /** The site of a GitHub Enterprise Server. */
  baseUrl: z.url({ protocol: /^https?$/ }).default('https://github.com'),
  /** Whether a commit status carries the verdict. */
  commitStatus: z.boolean().default(false),
  /** Whether the tokens that push and merge have the Workflows permission. */
  workflows: z.boolean().default(false),
  /** How often each repository is read for what no webhook told. */
  watchMinutes: Minutes.max(1440).default(5),
});
export type GitHubSettings = z.infer<typeof GitHubSettings>;

/** For Gitea or Forgejo. */
export const GiteaSettings = z.strictObject({
  /** The site, as the control plane and the runners reach it. */
  url: z.url({ protocol: /^https?$/ }),
  tokenFile: z.string().min(1),
  /** The token that runners get for git. Without it they get that of `tokenFile`. */
  runnerTokenFile: z.string().min(1).optional(),
  webhookSecretFile: GitHubSettings.shape.webhookSecretFile,
  commitStatus: z.boolean().default(true),
  /** Whether a build may change the workflow files of Gitea Actions. */
  workflows: z.boolean().default(false),
  watchMinutes: Minutes.max(1440).default(1),
});
export type GiteaSettings = z.infer<typeof GiteaSettings>;

export const BlobSettings = z.strictObject({
  bucket: z.string().regex(/^[\w.-]{3,255}$/, 'Expected the name of a bucket, with no s3:// and no path'),
  /** Without it, the bucket is on AWS. */
  endpoint: z.url({ protocol: /^https?$/ }).optional(),
  region: z.string().min(1).default('us-east-1'),
  credentialFile: z.string().min(1),
});
export type BlobSettings = z.infer<typeof BlobSettings>;

export const ControlSettings = z.strictObject({
  keyMinutes: Minutes.max(1440).default(1440),
  /** The address that links in comments and in the Temporal UI point to. */
  publicUrl: z.url({ protocol: /^https?$/ }).optional(),
  /** For the embedded stack: every account on the machine may use its ports, Temporal's included. */
  trustLocalAccounts: z.boolean().default(false),
  /** How long logs and artifacts are stored. */
  keepDays: Days.default(90),
  hostLostMinutes: Minutes.default(10),
  /** How often the claims whose workflow was terminated are looked for. */
  sweepMinutes: Minutes.default(0.5),
  /** How often each repository is read for pushes, conflicts and merges. */
  watchMinutes: Minutes.max(1440).default(0.25),
  /** How many items at the front of a merge queue are checked side by side. */
  mergeChecks: z.int().min(1).max(50).default(10),
  /** How long the polling waits for a control plane that has died. By default it is shorter with more repositories. */
  takeoverMinutes: Minutes.min(0.05).max(1440).optional(),
  github: GitHubSettings.optional(),
  notify: NotifySettings.default([]),
  gitea: GiteaSettings.optional(),
  /** S3 storage for logs, transcripts, artifacts and patches. Without it they are in the database. */
  blobs: BlobSettings.optional(),
  /** The label with which a member starts a build from an issue. */
  buildLabel: z.string().trim().min(1).default('outerlayer:build'),
  /** For `serve`: the Temporal namespace of each factory that has its own, by the factory's slug. */
  namespaces: z.record(z.string(), z.string().min(1).max(255)).default({}),
});
export type ControlSettings = z.infer<typeof ControlSettings>;

/** The original tool's login, which a `config.json` that was written for it holds. */
export const UNUSED_SETTINGS = ['url', 'apiKey', 'appId'] as const;

/** `config.json` in the home. */
export const Settings = z.strictObject({
  url: z.unknown().optional(),
  apiKey: z.unknown().optional(),
  appId: z.unknown().optional(),
  runner: RunnerSettings.prefault({}),
  control: ControlSettings.prefault({}),
});
export type Settings = z.infer<typeof Settings>;

/** The flags of `outerlayer run`. Only a runner in the same home as the stack honours them. */
export const Overrides = RunnerSettings.pick({ command: true, isolation: true, image: true }).extend({
  /** Added to the setting. */
  allowHosts: AllowHosts.optional(),
});
export type Overrides = z.infer<typeof Overrides>;

/** The files that hold the agents' model credentials. */
export function credentialFilesOf(settings: Partial<RunnerSettings>): string[] {
  return AgentName.options.flatMap((name) => settings[name]?.credentialFile ?? []);
}
