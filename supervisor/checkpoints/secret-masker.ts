import { Readable } from 'node:stream';
import { Failure } from '../../shared/errors.ts';
import type { ObjectFolder } from '../../shared/git/object-folder.ts';
import { git } from '../../shared/git/run.ts';
import { withView } from '../../shared/git/view.ts';
import type { ClaimRepository } from '../../shared/schemas/claims.ts';
import { findNewSecrets, type Sighting } from '../gateway/git/refuse-secrets.ts';
import { FileSearch } from '../secrets/file-search.ts';
import { Redactor } from '../secrets/redactor.ts';

/** A larger file that holds a secret is left out, since masking takes it into memory. */
const MAX_MASKED_BYTES = 128 * 1024 * 1024;

interface Commits {
  commit: string;
  from: string;
}

/**
 * Takes the secrets out of one checkpoint after another, whose objects are all in one folder. Asterisks replace them in
 * files, names and messages. A commit that holds none keeps its id, unless it is signed and a secret was ever found.
 */
export class SecretMasker {
  readonly #objects: ObjectFolder;
  readonly #repository: ClaimRepository;
  readonly #redactor: Redactor;
  /** By their text, the secrets that were found so far. */
  readonly #found = new Map<string, Sighting>();
  /** For each file that holds one, the id of its replacement. */
  readonly #replacements = new Map<string, string>();
  #searched: { raw: string; masked: string } | undefined;

  constructor(objects: ObjectFolder, repository: ClaimRepository, redactor: Redactor) {
    this.#objects = objects;
    this.#repository = repository;
    this.#redactor = redactor;
  }

  /** Returns a commit that may leave the host, and the places of the secrets that are new in it. */
  async mask({ commit, from }: Commits): Promise<{ commit: string; places: string[] }> {
    const sightings = await this.#search({ commit, from }, this.#searched?.raw);
    const places = sightings.flatMap((one) => (this.#found.has(one.part) ? [] : [...one.places]));
    for (const sighting of sightings) this.#found.set(sighting.part, sighting);
    let masked = commit;
    if (this.#found.size > 0) {
      const redactor = new Redactor([...this.#found.keys()]);
      for (const { name, blobs } of sightings)
        for (const blob of blobs) this.#replacements.set(blob, await this.#replace(blob, name, redactor));
      masked = await this.#rewrite({ commit, from }, redactor);
      const [left] = await this.#search({ commit: masked, from }, this.#searched?.masked);
      if (left) throw new Failure(`It holds ${[...left.places][0]}, which cannot be masked.`);
    }
    this.#searched = { raw: commit, masked };
    return { commit: masked, places };
  }

  #search({ commit, from }: Commits, searched: string | undefined): Promise<Sighting[]> {
    const { mirror, variables } = this.#objects;
    const revisions = [commit, from, ...(searched ? [`^${searched}`, `^${searched}^{tree}`] : [])];
    return findNewSecrets({ repository: this.#repository, mirror, redactor: this.#redactor }, revisions, {
      variables,
    });
  }

  /** A secret inside an archive cannot be masked. */
  async #replace(blob: string, name: string, redactor: Redactor): Promise<string> {
    const objects = this.#objects;
    let content: Buffer = Buffer.from(`This file held ${name}, and was left out.\n`);
    if (Number(await objects.line('cat-file', '-s', blob)) <= MAX_MASKED_BYTES) {
      const masked = redactor.bytes(await objects.git(['cat-file', 'blob', blob]), 'same length');
      const search = new FileSearch(redactor.search);
      search.push(masked);
      if (search.end().length === 0) content = masked;
    }
    const id = await objects.git(['hash-object', '-w', '--stdin'], { input: Readable.from([content]) });
    return id.toString().trim();
  }

  /** The export names files by their ids. It gives each message's length, which neither change alters. */
  #rewrite({ commit, from }: Commits, redactor: Redactor): Promise<string> {
    const { mirror, variables } = this.#objects;
    const { base, start } = this.#repository;
    return withView(mirror.folder, [commit], async (view) => {
      const ref = `refs/tips/${commit}`;
      const flags = ['--no-data', '--reference-excluded-parents', '--reencode=no'];
      const exported = await git(view, ['fast-export', ...flags, ref, `^${from}`, `^${base}`, `^${start}`], {
        variables,
        settings: [['core.quotePath', 'false']],
      });
      const commands = redactor
        .bytes(exported, 'same length')
        .toString('latin1')
        .replace(/(?<=^M \d{6} )\w{40}/gm, (id) => this.#replacements.get(id) ?? id);
      const input = Readable.from([Buffer.from(commands, 'latin1')]);
      await git(view, ['fast-import', '--force', '--quiet'], { variables, input });
      return (await git(view, ['rev-parse', '--verify', ref], { variables })).toString().trim();
    });
  }
}
