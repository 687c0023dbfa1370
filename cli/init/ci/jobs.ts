/** Reads the workflows of GitHub, Gitea and GitLab. A part of a shape that is not known is passed over. */
import { parseDocument } from 'yaml';
import { z } from 'zod';
import type { Project } from '../project.ts';

export type Variables = Record<string, string>;

export interface CiStep {
  title: string;
  run: string;
  folder: string | undefined;
  /** With those of its job and its workflow. */
  variables: Variables;
}

export interface CiService {
  image: string;
  variables: Variables;
  /** The one that it has on the host, where that is named. */
  port?: number | undefined;
  /** The name by which the tests reach it, unless that is `localhost`. */
  host?: string | undefined;
}

export interface CiJob {
  file: string;
  name: string;
  needs: string[];
  services: CiService[];
  /** Such as `node 22, 24`. */
  versions: string[];
  steps: CiStep[];
}

const ACTIONS_FILE = /^\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/;
const GITLAB_FILE = '.gitlab-ci.yml';
const SERVER_ACTION = /^[^/]+\/[^@]*\b(postgres|redis|mysql|mariadb|mongodb)/;
const MAX_FILE_LENGTH = 1024 * 1024;

const Text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const Texts = z
  .unknown()
  .transform((value) => [value].flat(Infinity).flatMap((one) => Text.safeParse(one).data ?? []))
  .catch([]);
const Table = z.record(z.string(), z.unknown()).catch({});
/** As a table, or as a list of `NAME=value`. */
export const VariablesField = z
  .unknown()
  .transform((value): Variables => {
    const entries = Array.isArray(value)
      ? Texts.parse(value).map((line) => line.split(/=(.*)/s))
      : Object.entries(Table.parse(value));
    return Object.fromEntries(
      entries.flatMap(([name, one]) => (Text.safeParse(one).success ? [[name, String(one)]] : [])),
    );
  })
  .catch({});
const Folder = z.string().optional().catch(undefined);
const Defaults = z
  .object({ run: z.object({ 'working-directory': Folder }) })
  .optional()
  .catch(undefined);

const ActionsJob = z.object({
  'runs-on': Texts,
  needs: Texts,
  env: VariablesField,
  defaults: Defaults,
  strategy: z.object({ matrix: Table }).catch({ matrix: {} }),
  services: z
    .record(z.string(), z.object({ image: z.string(), env: VariablesField, ports: Texts }))
    .catch({}),
  steps: z.array(
    z.object({
      name: Text.catch(''),
      run: Text.catch(''),
      uses: Text.catch(''),
      with: VariablesField,
      env: VariablesField,
      'working-directory': Folder,
    }),
  ),
});
const Workflow = z.object({ env: VariablesField, defaults: Defaults, jobs: Table });

const Image = z.union([
  z.string().transform((name) => ({ name, alias: undefined })),
  z.object({ name: z.string(), alias: Folder }),
]);
const GitLabJob = z.object({
  extends: Texts,
  needs: Texts,
  image: Image.optional().catch(undefined),
  services: z.array(Image).catch([]),
  variables: VariablesField,
  before_script: Texts,
  script: Texts,
});

/** Those of the workflows that are named for tests come first. */
export function ciJobs(project: Project): CiJob[] {
  const isForTests = (path: string): number =>
    [/\b(tests?|ci)\b/i, /\/(tests?|ci)\.\w+$/i].filter((name) => name.test(path)).length;
  return project.files
    .filter((path) => ACTIONS_FILE.test(path) || path === GITLAB_FILE)
    .toSorted((one, other) => isForTests(other) - isForTests(one))
    .flatMap((file) => (file === GITLAB_FILE ? gitLabJobs : actionsJobs)(file, readYaml(project, file)));
}

/** The workflows that the jobs of its own call, which are not read. */
export function calledWorkflows(project: Project): string[] {
  const Call = z.object({ uses: z.string() });
  return project.files
    .filter((path) => ACTIONS_FILE.test(path))
    .flatMap((file) => Object.values(Table.parse(readYaml(project, file).jobs)))
    .flatMap((job) => Call.safeParse(job).data?.uses ?? [])
    .filter((path) => !path.startsWith('./'));
}

/** Empty for a file that its own tool could not read either. */
export function readYaml(project: Project, path: string): Record<string, unknown> {
  const text = project.text(path);
  try {
    return text.length > MAX_FILE_LENGTH ? {} : Table.parse(parseDocument(text, { merge: true }).toJS());
  } catch {
    return {};
  }
}

function actionsJobs(file: string, document: Record<string, unknown>): CiJob[] {
  const workflow = Workflow.parse(document);
  return Object.entries(workflow.jobs).flatMap(([name, value]): CiJob | [] => {
    const job = ActionsJob.safeParse(value).data;
    if (!job || job['runs-on'].some((one) => /^(windows|macos)/i.test(one))) return [];
    const folder = (job.defaults ?? workflow.defaults)?.run['working-directory'];
    const valuesOf = (text: string): string[] => {
      const key = /\bmatrix\.([\w-]+)/.exec(text)?.[1];
      return key === undefined ? [text] : Texts.parse(job.strategy.matrix[key]);
    };
    return {
      file,
      name,
      needs: job.needs,
      services: [
        ...Object.values(job.services).map(({ image, env, ports }) => ({
          image,
          variables: env,
          port: portOf(ports),
        })),
        ...job.steps.flatMap(({ uses }) => {
          const image = SERVER_ACTION.exec(uses)?.[1];
          return image === undefined ? [] : { image, variables: {} };
        }),
      ],
      versions: job.steps.flatMap((step) =>
        Object.entries(step.with).flatMap(([key, text]) => {
          const runtime = /^(node|python|go|java|ruby)-version$/.exec(key)?.[1];
          return runtime && valuesOf(text).length > 0 ? `${runtime} ${valuesOf(text).join(', ')}` : [];
        }),
      ),
      steps: job.steps.flatMap((step) =>
        stepsOf(step.run, {
          title: step.name,
          folder: step['working-directory'] ?? folder,
          variables: { ...workflow.env, ...job.env, ...step.env },
        }),
      ),
    };
  });
}

function gitLabJobs(file: string, document: Record<string, unknown>): CiJob[] {
  const { image, services, before_script } = document;
  const usual = { image, services, before_script, ...Table.parse(document.default) };
  return Object.entries(document).flatMap(([name, value]): CiJob | [] => {
    const own = Table.parse(value);
    const parents = Texts.parse(own.extends).map((parent) => Table.parse(document[parent]));
    const job = GitLabJob.parse(Object.assign({}, usual, ...parents, own));
    if (name.startsWith('.') || job.script.length === 0) return [];
    const tables = [document, ...parents, own].map((one) => VariablesField.parse(one.variables));
    const variables = Object.assign({}, ...tables) as Variables;
    return {
      file,
      name,
      needs: job.needs,
      services: job.services.map((one) => ({
        image: one.name,
        variables,
        host: one.alias ?? one.name.split(/[:@]/)[0],
      })),
      versions: job.image ? [job.image.name] : [],
      steps: stepsOf([...job.before_script, ...job.script].join('\n'), {
        title: '',
        folder: undefined,
        variables,
      }),
    };
  });
}

/** One for each line, unless the script is more than a list of commands. A plain `cd` sets the folder. */
function stepsOf(script: string, step: Omit<CiStep, 'run'>): CiStep[] {
  const text = script.replace(/\s*\\\n\s*/g, ' ').trim();
  const lines = /^\s*(if|for|while|case) |<</m.test(text) ? [text] : text.split('\n');
  let { folder } = step;
  return lines.flatMap((line) => {
    const [, entered, run = ''] = /^(?:cd ([\w./-]+)(?:$| && ))?(.*)/s.exec(line.trim()) ?? [];
    if (entered !== undefined) folder = `${folder ?? '.'}/${entered}`;
    return run === '' || run.startsWith('#') ? [] : { ...step, run, folder };
  });
}

export function portOf(ports: string[]): number | undefined {
  return Number(/(\d+):\d+/.exec(ports[0] ?? '')?.[1]) || undefined;
}
