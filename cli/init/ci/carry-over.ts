/** Takes from the CI job that runs a toolchain's tests what they need: their folder, variables, services and earlier steps. */
import { posix } from 'node:path';
import { z } from 'zod';
import { cut, oneLine, printable, shellQuoted } from '../../../shared/text.ts';
import type { Project } from '../project.ts';
import type { Toolchain } from '../toolchain.ts';
import {
  calledWorkflows,
  ciJobs,
  VariablesField,
  type CiJob,
  type CiService,
  type CiStep,
  type Variables,
} from './jobs.ts';
import { startedServices, startLines } from './services.ts';

const INSTALLS = /\b(install|npm ci|uv sync|corepack|go mod|cargo fetch|rustup)\b|^(yarn|pnpm i)( --\S+)*$/;
const NEEDLESS =
  /\b(lint|eslint|prettier|ruff|flake8|mypy|clippy|fmt|vet|docker[ -]compose)\b|^(echo|git|ls|set) |--version$|^(cargo|go) build/;
const PREPARES =
  /^(npm|pnpm|yarn|bun)( run)? (build|compile)$|\b(generate|codegen|migrat\w+|alembic upgrade|compilemessages)\b/i;
/** An expression or a variable of CI's own, and what only its machines may do. */
const ONLY_IN_CI = /\$\{\{|\$\{?(GITHUB|CI|RUNNER)_|\b(sudo|apt|apt-get|docker)\b/;
const NOT_FOR_TESTS =
  /^(PATH|HOME|OUTERLAYER_\w+|\w*COLOR|\w*CACHE\w*|\w+_(HOME|VERSION)|GOPATH)$|^[^A-Za-z_]|\W/;

export function withCi(project: Project, toolchain: Toolchain): Toolchain {
  const jobs = ciJobs(project);
  const [found] = jobs.flatMap((job) =>
    job.steps.filter((step) => runsTests(toolchain, step)).map((step) => ({ job, step })),
  );
  if (!found) return withoutJob(project, toolchain);
  const { job, step } = found;
  const needed = jobs.filter(({ file, name }) => file === job.file && job.needs.includes(name));
  const own = job.steps.slice(0, job.steps.indexOf(step));
  const isCarried = ({ run, title, folder = '' }: CiStep): boolean =>
    (PREPARES.test(run) || /\bmigrat/i.test(title)) && !ONLY_IN_CI.test(run + folder) && !INSTALLS.test(run);
  const steps = [...needed.flatMap((one) => one.steps), ...own].filter(isCarried);
  // tox tests on each database in turn, and init takes its first command.
  const all = [...job.services, ...own.flatMap(({ run }) => startedServices(project, run))];
  const services = /\btox\b/.test(step.run) ? [] : all.filter(startLines);
  const variables = withLocalHosts({ ...step.variables, ...toolchain.variables }, services);
  const folder = folderOf(project, toolchain, step);

  const taken = [
    ...(folder ? [`the folder ${folder}`] : []),
    ...Object.keys(step.variables).filter((name) => isPlain(name, variables[name])),
    ...services.map(({ image }) => `a server for ${image}`),
    ...steps.map(({ run }) => shown(run)),
  ];
  const left = [
    ...Object.entries(step.variables).flatMap(([name, value]) => (value.includes('$') ? name : [])),
    ...all.filter((one) => !services.includes(one)).map(({ image }) => `the service ${image}`),
    ...own.flatMap((one) => (steps.includes(one) || isCovered(one) ? [] : shown(one.run))),
    ...job.versions.map((version) => `the version ${version}`),
  ];
  const lines = [
    ...variableLines(variables),
    ...services.flatMap((one) => startLines(one) ?? []),
    ...steps.map(lineOf),
  ];
  return {
    ...toolchain,
    ...(folder && { suites: toolchain.suites?.map((suite) => ({ ...suite, folder })) }),
    fromCi: lines.length > 0 ? [`# From ${oneLine(printable(job.file))}.`, ...new Set(lines)] : [],
    needsBash: steps.length > 0,
    notes: [...noteOn('From', job, taken), ...noteOn('Not carried over from', job, left)],
  };
}

/** Where CI does not show how the tests run, a script of `package.json` may still show their server. */
function withoutJob(project: Project, toolchain: Toolchain): Toolchain {
  const { scripts } = project.manifest('package.json', z.object({ scripts: VariablesField }));
  const services = Object.values(scripts)
    .flatMap((line) => startedServices(project, line).filter(startLines))
    .slice(0, 1);
  const called = calledWorkflows(project);
  const notes = [
    ...services.map(({ image }) => `From the scripts of package.json: a server for ${image}.`),
    ...(called.length > 0 ? [`Not read, since they lie in another repository: ${called.join(', ')}.`] : []),
  ];
  return {
    ...toolchain,
    fromCi: [
      ...variableLines(toolchain.variables ?? {}),
      ...services.flatMap((one) => startLines(one) ?? []),
    ],
    notes: notes.map((note) => oneLine(printable(note))),
  };
}

function runsTests({ testsInCi, file }: Toolchain, { run, folder = '.' }: CiStep): boolean {
  const home = posix.dirname(file);
  const isThere = home === '.' || `${posix.normalize(folder)}/`.startsWith(`${home}/`);
  return isThere && testsInCi.test(run) && !/\b(pip|npm|go|cargo|uv tool) install\b/.test(run);
}

/** A package manager of Node finds its workspaces itself, and a project one folder down is in its folder already. */
function folderOf(
  project: Project,
  { suites = [], programs, testSource }: Toolchain,
  step: CiStep,
): string | undefined {
  const folder = posix.normalize(step.folder ?? '.').replace(/\/$/, '');
  const isFree = suites.every((suite) => suite.folder === undefined) && !programs.includes('node');
  return isFree && testSource !== 'tox.ini' && project.within(folder).files.length > 0 ? folder : undefined;
}

function isCovered({ run }: CiStep): boolean {
  return NEEDLESS.test(run) || (INSTALLS.test(run) && !ONLY_IN_CI.test(run));
}

/** On GitLab a service has a host name, and in the sandbox it listens on loopback. */
function withLocalHosts(variables: Variables, services: CiService[]): Variables {
  const hosts = services.flatMap(({ host }) => host ?? []);
  const local = (name: string, value: string): string =>
    name.endsWith('HOST') && hosts.includes(value)
      ? 'localhost'
      : value.replace(/(?<=@|\/\/)[\w.-]+(?=(:\d+)?(\/|$))/, (host) =>
          hosts.includes(host) ? 'localhost' : host,
        );
  return Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, local(name, value)]));
}

function isPlain(name: string, value = ''): boolean {
  return !NOT_FOR_TESTS.test(name) && !/[$\n]/.test(value);
}

function variableLines(variables: Variables): string[] {
  return Object.entries(variables).flatMap(([name, value]) =>
    isPlain(name, value) ? `set_variable ${shellQuoted(`${name}=${value}`)}` : [],
  );
}

/** The project's virtual environment is on the PATH already. */
function lineOf({ run, folder }: CiStep): string {
  const command = run.replace(/^(uv|poetry) run (?!-)/, '');
  return folder === undefined ? command : `(cd ${shellQuoted(posix.normalize(folder))} && ${command})`;
}

function shown(run: string): string {
  return `"${cut(oneLine(run), 60)}"`;
}

function noteOn(start: string, { file, name }: CiJob, parts: string[]): string[] {
  return parts.length === 0
    ? []
    : [oneLine(printable(`${start} the job ${name} of ${file}: ${[...new Set(parts)].join('; ')}.`))];
}
