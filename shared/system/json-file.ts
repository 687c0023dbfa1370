import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { hasCode } from '../errors.ts';

/** A JSON file that only this program writes. A crash leaves the old content or the new, never a part. */
export class JsonFile<Value> {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  read(): Value | undefined {
    try {
      return JSON.parse(readFileSync(this.path, 'utf8')) as Value;
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return undefined;
      throw error;
    }
  }

  write(value: Value): void {
    const draft = `${this.path}.${process.pid}.draft`;
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600, flush: true });
    renameSync(draft, this.path);
  }
}
