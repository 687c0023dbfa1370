/** How one of a Compose file's services runs beside a sandbox. What is undefined is as its image has it. */
export interface ServiceSettings {
  name: string;
  entrypoint?: string[] | undefined;
  command?: string[] | undefined;
  user?: string | undefined;
  workingDir?: string | undefined;
  env: Record<string, string>;
  /** Each is new for a sandbox. Services share those of the same name. */
  volumes: { name?: string | undefined; target: string }[];
  tmpfs: string[];
  /** The TCP ports on which the file says that it listens. */
  ports: number[];
  healthcheck: Healthcheck;
  /** The services that it starts after. */
  needs: { name: string; until: Condition }[];
  /** Another service waits for it to end, as for a migration. */
  runsOnce: boolean;
  /** Whether it is started again when it fails at its start. */
  restarts: boolean;
}

export type Condition = 'service_started' | 'service_healthy' | 'service_completed_successfully';

export interface Healthcheck {
  /** In Docker's form, which starts with `CMD`, `CMD-SHELL` or `NONE`. */
  test?: string[] | undefined;
  intervalMs?: number | undefined;
  timeoutMs?: number | undefined;
  startPeriodMs?: number | undefined;
  retries?: number | undefined;
}
