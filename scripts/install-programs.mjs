// An installed package runs this when it first needs Temporal.
import { installPrograms } from './programs.mjs';

await installPrograms();
