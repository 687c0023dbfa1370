import { join } from 'node:path';
import { trustedCertificates } from '../../shared/network/certificates.ts';
import type { RunnerSettings } from '../../shared/schemas/settings.ts';
import type { ClaimAgents } from '../agents/choose.ts';
import { seedsInput } from '../checkout/seed.ts';
import { createGateway, type Gateway, type GatewayOptions } from '../gateway/gateway.ts';
import { AllowedHosts } from '../gateway/proxy/allowed-hosts.ts';
import { buildRecord } from '../job/reopen-build.ts';
import type { BackEnd } from '../sandboxes/back-end.ts';
import { backEndOf } from '../sandboxes/registry.ts';
import { emptyTrash } from '../sandboxes/remove-folder.ts';
import type {
  AgentProgram,
  Environment,
  Sandbox,
  SandboxSpec,
  SnapshotLocation,
} from '../sandboxes/sandbox.ts';
import { recordOf, startSandbox } from '../sandboxes/start.ts';
import type { Job } from './job.ts';
import { KeptProgram } from './kept-program.ts';
import { networkVariables, putCertificates } from './sandbox-network.ts';
import { layered, secretVariables, withVariables } from './sandbox-variables.ts';

/** A prepare step may write the proxy's address into a tool's settings, so the port is the same wherever they are read. */
const SNAPSHOT_GATEWAY_PORT = 27_420;

/** A sandbox with its gateway. */
export interface ClaimSandbox {
  sandbox: Sandbox;
  gateway: Gateway;
  close(): Promise<void>;
}

export interface ClaimSandboxSpec {
  /** All but the judge get `allowHosts` and `env`. The build alone gets `secrets`. */
  purpose: 'prepare' | 'build' | 'checks' | 'judge';
  serves: Omit<GatewayOptions, 'log' | 'proxy'>;
  inputs: SandboxSpec['inputs'];
  snapshot?: SnapshotLocation | undefined;
}

/** Starts the sandboxes of one claim, and stops them all. */
export class ClaimSandboxes {
  readonly #job: Job;
  readonly #settings: RunnerSettings;
  readonly #environment: Environment;
  readonly #backEnd: BackEnd;
  readonly #agents: { agent: AgentProgram; kept: KeptProgram | undefined }[];
  /** The commands of the agents that each kind of sandbox has. */
  readonly #judge: string;
  readonly #inBuild: string[];
  readonly #hosts: AllowedHosts;
  readonly #certificates: string[] | undefined;
  readonly #sandboxes: Promise<ClaimSandbox>[] = [];

  constructor(job: Job, settings: RunnerSettings, environment: Environment, { inBuild, judge }: ClaimAgents) {
    this.#job = job;
    this.#settings = settings;
    this.#environment = environment;
    this.#backEnd = backEndOf(environment);
    this.#judge = judge.program.command;
    this.#inBuild = inBuild.map(({ program }) => program.command);
    const programs = new Map([judge, ...inBuild].map(({ program }) => [program.command, program]));
    this.#agents = Array.from(programs.values(), (agent) => {
      const copy = join(job.folder.transient, 'agents', agent.command);
      return {
        agent,
        kept: agent.executable === undefined ? undefined : new KeptProgram(agent.executable, copy),
      };
    });
    this.#hosts = new AllowedHosts(settings.allowHosts, undefined, process.env);
    this.#certificates = settings.caFile === undefined ? undefined : trustedCertificates(settings.caFile);
  }

  open(spec: ClaimSandboxSpec): Promise<ClaimSandbox> {
    this.#job.stopping.throwIfAborted();
    const claimSandbox = this.#start(`${spec.purpose}-${this.#sandboxes.length + 1}`, spec);
    this.#sandboxes.push(claimSandbox);
    return claimSandbox;
  }

  /** Stops every sandbox, and returns whether all are known to have stopped. */
  async close(): Promise<boolean> {
    const closings = await Promise.allSettled(
      this.#sandboxes.map(async (claimSandbox) => (await claimSandbox).close()),
    );
    if (this.#job.fullDisk()) await this.#freeDisk();
    return closings.every(({ status }) => status === 'fulfilled');
  }

  /** A sentence for each host that its sandboxes have been refused, the oldest first. */
  refusals(): string[] {
    return this.#hosts.reports();
  }

  /** The variables that the runner gives the steps of a build or a check, and that they cannot change. */
  variableNames(sandbox: Sandbox): string[] {
    return Object.keys({ ...this.#variables(sandbox), ...this.#job.secrets.values });
  }

  #variables(sandbox: Sandbox): Record<string, string> {
    // Without isolation a build has the host's own network, which the proxy would take away.
    const network = !this.#backEnd.isolates
      ? {}
      : networkVariables(sandbox, this.#hosts.rules, { hasCertificates: this.#certificates !== undefined });
    return layered(network, this.#settings.env);
  }

  async #freeDisk(): Promise<void> {
    const { runnerFolder, spec, folder } = this.#job;
    await emptyTrash(runnerFolder.subfolder('trash'));
    // Without isolation this would run the operator's clean-up hook, which is for the claim's end alone.
    if (!this.#backEnd.isolates) return;
    const claim = { owner: spec.owner, claim: spec.ref.claim, folder: folder.sandboxes };
    await this.#backEnd.removeLeftovers(this.#environment, claim);
  }

  #agentPrograms(purpose: ClaimSandboxSpec['purpose']): Promise<AgentProgram[]> {
    const wanted = purpose === 'judge' ? [this.#judge] : this.#inBuild;
    return Promise.all(
      this.#agents
        .filter(({ agent }) => wanted.includes(agent.command))
        .map(async ({ agent, kept }) => ({
          ...agent,
          executable: this.#backEnd.isolates ? await kept?.mountablePath() : kept?.openPath,
        })),
    );
  }

  async #start(name: string, { purpose, serves, inputs, snapshot }: ClaimSandboxSpec): Promise<ClaimSandbox> {
    const { spec, folder, logs } = this.#job;
    const secrets = purpose === 'build' ? secretVariables(this.#job, 'secrets') : {};
    const proxy =
      purpose === 'judge' ? undefined : { hosts: this.#hosts, ownUrl: (): string => sandbox.gatewayUrl };
    const seeds = purpose !== 'judge' && this.#backEnd.mountsInputs ? [seedsInput(folder.seeds)] : [];
    const certificates = this.#certificates;
    const model = serves.model && { ...serves.model, certificates };
    const gateway = createGateway({ ...serves, model, proxy, log: (line) => logs.note(line) });
    const sandboxSpec: SandboxSpec = {
      name: `${spec.ref.claim}-${name}`,
      owner: spec.owner,
      claim: spec.ref.claim,
      folder: join(folder.sandboxes, name),
      cache: this.#job.runnerFolder.subfolder('drives'),
      trash: this.#job.runnerFolder.subfolder('trash'),
      services: purpose !== 'judge',
      serviceLog: () => logs.open(purpose === 'checks' ? 'checks/environment.services.log' : 'services.log'),
      stopping: this.#job.stopping,
      emptyHome: purpose === 'judge',
      snapshot,
      reopenable: purpose === 'build',
      gatewayPort: snapshot || purpose === 'prepare' ? SNAPSHOT_GATEWAY_PORT : undefined,
      limits: this.#settings.limits,
      agents: await this.#agentPrograms(purpose),
      inputs: [...inputs, ...seeds],
      onConnection: (connection) => gateway.accept(connection),
    };
    const sandbox = await startSandbox(this.#environment, sandboxSpec);
    const claimSandbox: ClaimSandbox = {
      sandbox: proxy ? withVariables(sandbox, { ...this.#variables(sandbox), ...secrets }) : sandbox,
      gateway,
      close: async () => {
        await sandbox.destroy();
        await gateway.close();
      },
    };
    try {
      if (sandboxSpec.reopenable) buildRecord(folder).write(recordOf(sandboxSpec, sandbox));
      if (proxy && certificates) await putCertificates(sandbox, certificates);
    } catch (error) {
      await claimSandbox.close();
      throw error;
    }
    return claimSandbox;
  }
}
