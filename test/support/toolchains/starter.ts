import { lookup } from 'node:dns/promises';
import { readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { shellQuoted } from '../../../shared/text.ts';
import { homeWithModel } from '../claude-home.ts';
import { TestRepository, type Files } from '../git.ts';
import { COMMIT_AND_PUSH, statesOf, type TestHome } from '../home.ts';
import { answer, pass } from '../judge.ts';
import type { Mirror } from './mirror.ts';

const TESTS_FILE = '.outerlayer/tests.yaml';
const IS_CLEAN = '! git status --porcelain | grep .';

const PASSED = { verdict: 'pass', 'acceptance-criteria': 'pass', 'proof:AC-1': 'pass', 'unit-tests': 'pass' };
const COMPARED = {
  'tests:pass': 'pass',
  'tests:kept': 'pass',
  'tests:new': 'pass',
  'tests:mutants': 'not_checkable',
};
const FLAGGED = { verdict: 'flag', 'unit-tests': 'exit_status' };

/** Files that add code, and a test of it with this name. */
export interface NewTest {
  name: string;
  files: Record<string, string>;
}

interface Options {
  /** The file of the test that names AC-1. */
  testFile: string;
  /** Folders before the host's own on the operator's PATH. */
  path?: string[];
  /**
   * The first claim pushes it, and must pass the rows of tests.yaml.
   * Every other claim goes without that file, which would run the suite several times more.
   */
  newTest?: NewTest;
  runner?: object;
  env?: Record<string, string>;
}

/** A project on which `init` has run, and a runner with no more than the settings that it printed. */
export class Starter {
  readonly repository: TestRepository;
  readonly home: TestHome;
  readonly #settings: { runner: object };
  readonly #mirror: Mirror;
  #written: string[] = [];
  #newTest: NewTest | undefined;

  static async create(mirror: Mirror, files: Files, { testFile, path = [], newTest, runner, env }: Options) {
    const { home } = await homeWithModel(() => answer(pass('AC-1', testFile)), {
      runner: { caFile: mirror.caFile, ...runner },
      env: {
        HTTPS_PROXY: mirror.proxy,
        HTTP_PROXY: mirror.proxy,
        PATH: [...path, process.env.PATH].join(':'),
        RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup'),
        ...env,
      },
    });
    const starter = new Starter(home, TestRepository.create(files), mirror);
    starter.#newTest = newTest;
    await starter.#init();
    return starter;
  }

  private constructor(home: TestHome, repository: TestRepository, mirror: Mirror) {
    this.#mirror = mirror;
    this.home = home;
    this.repository = repository;
    this.#settings = JSON.parse(readFileSync(join(home.path, 'config.json'), 'utf8'));
  }

  /** Builds an item whose command runs the tests, finds the checkout clean, and then pushes this change. */
  async passes(change = 'true') {
    const { run } = parse(this.file('.outerlayer/validators/unit-tests.yaml'));
    const writes = Object.entries(this.#newTest?.files ?? {}).map(
      ([path, text]) => `printf %s ${shellQuoted(text)} > ${path}`,
    );
    const steps = [IS_CLEAN, `(${run.command}\n)`, IS_CLEAN, change, ...writes];
    const { states, rows, logs } = await this.#build(steps.join(' && '), 'test');
    expect(states, logs).toEqual({ ...PASSED, ...(this.#newTest && COMPARED) });
    if (this.#newTest) {
      expect(logs).toContain("takes the result of the tests' run");
      const namesIn = (row: string) =>
        rows.find(({ id }: { id: string }) => id === row).items.map(({ id }: { id: string }) => id);
      expect(namesIn('tests:new')).toEqual([this.#newTest.name]);
      expect(['tests:pass', 'tests:kept', 'tests:new'].map((row) => namesIn(row).length)).toEqual([2, 1, 1]);
      this.#newTest = undefined;
      this.repository.git('rm', TESTS_FILE);
      this.repository.commit({});
    }
    return logs;
  }

  /** Builds an item with this change, made over a snapshot of the code that passes. Returns what the tests printed. */
  async flags(change: string) {
    const { states, logs } = await this.#build(change);
    expect(states, logs).toMatchObject(FLAGGED);
    expect(logs).toMatch(/snapshot for the checks: (made|used)/);
    return this.home.jobFile('checks/unit-tests.log');
  }

  /** The same for a second claim, which must find all that it needs in the first one's snapshot. */
  async flagsOffline(change: string) {
    const before = this.#mirror.requests.length;
    const printed = await this.flags(change);
    expect(this.home.jobFile('runner.log')).toContain('snapshot for the build: used');
    expect(this.#mirror.requests.slice(before)).toEqual([]);
    return printed;
  }

  /** Merges the first item, and starts again from `init`. */
  async mergeAndInit() {
    this.repository.git('merge', 'outerlayer/local/1');
    this.repository.git('rm', ...this.#written);
    await this.#init();
  }

  file(path: string) {
    return readFileSync(join(this.repository.folder, path), 'utf8');
  }

  async #init() {
    const { written, allowHosts, toolFolders } = await this.home.json('init', this.repository.folder);
    this.#written = written.filter((path: string) => path !== TESTS_FILE);
    if (!this.#newTest) rmSync(join(this.repository.folder, TESTS_FILE));
    this.repository.commit({});
    const hosts = [...allowHosts, ...(await addressesOf(allowHosts))];
    this.home.configure({ runner: { ...this.#settings.runner, allowHosts: hosts, toolFolders } });
  }

  async #build(change: string, proof?: 'test') {
    const { home } = this;
    home.hideJobs();
    const criteria = home.write('criteria.json', JSON.stringify([{ id: 'AC-1', text: 'It greets.', proof }]));
    const command = `${change} && ${COMMIT_AND_PUSH}`;
    const item = await home.json('run', this.repository.folder, '--criteria', criteria, '--command', command);
    const names = [
      'runner',
      'prepare',
      'setup',
      'command',
      'proofs',
      'checks/environment',
      'checks/unit-tests',
      ...(this.#newTest ? ['tests.head'] : []),
    ];
    const logs = names.map((name) => `==> ${name}\n${home.jobFile(`${name}.log`)}`).join('');
    expect(item.rows, JSON.stringify(item)).toBeDefined();
    expect(home.jobFile('runner.log')).not.toContain('is not allowed');
    return { states: { verdict: item.verdict, ...statesOf(item) }, rows: item.rows, logs };
  }
}

/** The gateway refuses a name that the machine's DNS gives a private address, even on its way to the mirror. */
async function addressesOf(hosts: string[]) {
  const found = await Promise.all(hosts.map((host) => lookup(host, { all: true }).catch(() => [])));
  return [...new Set(found.flat().map(({ address }) => address))];
}
