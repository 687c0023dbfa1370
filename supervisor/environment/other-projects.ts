import pLimit from 'p-limit';
import type { Exports } from './exports.ts';
import type { Project, Projects } from './projects.ts';
import { SetUpFailed, type SetUpSteps } from './set-up-steps.ts';

interface Ready {
  project: Project;
  exports: Exports[];
}

/** Sets up a sandbox's repositories besides the primary. They take turns, since they install tools into one home. */
export class OtherProjects {
  /** Of those that are set up, in that order. */
  readonly exports: Exports[] = [];
  readonly #projects: Projects;
  readonly #steps: SetUpSteps;
  readonly #primaryExports: Exports[];
  readonly #results = new Map<string, Ready | SetUpFailed>();
  readonly #inTurn = pLimit(1);

  constructor(projects: Projects, steps: SetUpSteps, primaryExports: Exports[]) {
    this.#projects = projects;
    this.#steps = steps;
    this.#primaryExports = primaryExports;
  }

  /** Does nothing for one that is set up. A failure is reported, and thrown only by `variablesIn`. */
  add(name: string): Promise<void> {
    return this.#inTurn(async () => {
      const known = this.#results.get(name);
      if (known && !(known instanceof SetUpFailed)) return;
      try {
        this.#results.set(name, await this.#setUp(name));
      } catch (error) {
        if (!(error instanceof SetUpFailed)) throw error;
        this.#results.set(name, error);
        this.#steps.report(`${name} is checked out but not set up. ${error.message}`);
      }
    });
  }

  async variablesIn(name: string): Promise<Record<string, string>> {
    const result = this.#results.get(name) ?? new SetUpFailed(`${name} is not set up.`);
    if (result instanceof SetUpFailed) throw result;
    return this.#projects.variablesOf(result.project, result.exports);
  }

  async #setUp(name: string): Promise<Ready> {
    const projects = this.#projects;
    const source = projects.others.find(({ repository }) => repository.name === name);
    if (!source) throw new Error(`${name} is not checked out.`);
    const earlier = [...this.exports, ...this.#primaryExports];
    const project = await projects.open(source);
    const { exports: first } = await projects.prepare(project, earlier);
    const own = [...first, ...(await projects.runScript(project, [...first, ...earlier]))];
    this.exports.push(...own);
    return { project, exports: [...earlier, ...own] };
  }
}
