// `npm start` builds the shipped example. `npm start -- <args>` runs `outerlayer <args>`.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from './shell.mjs';

await import('./setup.mjs');
// npm moves to the package's folder, and the user's paths are relative to where they typed.
process.chdir(process.env.INIT_CWD ?? '.');
if (process.argv.length === 2) {
  const { prepareExample } = await import('./example.mjs');
  process.argv.push(...prepareExample());
}
await import(pathToFileURL(join(root, 'dist', 'outerlayer.js')).href);
