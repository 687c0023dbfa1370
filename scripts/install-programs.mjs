// An installed package runs this when it first needs Temporal or bubblewrap.
import { installPrograms } from './programs.mjs';

await installPrograms();
