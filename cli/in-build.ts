/** The `outerlayer` inside a sandbox: what a build needs, talking to the gateway. */
import { Client } from '../shared/client/client.ts';
import { UsageError } from '../shared/errors.ts';
import { addAsk } from './commands/ask.ts';
import { addEmit } from './commands/emit.ts';
import { addSetUp } from './commands/set-up.ts';
import { addUnpushed } from './commands/unpushed.ts';
import { addWork } from './commands/work.ts';
import { endpointFromEnvironment, type Connect } from './connection/connect.ts';
import { createProgram, runProgram } from './program.ts';

const connect: Connect = (use) => {
  const endpoint = endpointFromEnvironment();
  if (!endpoint)
    throw new UsageError('This sandbox has no key. A host check reads the files in OUTERLAYER_EVAL_INPUT.');
  return use(new Client(endpoint));
};

const program = createProgram();
addWork(program, connect);
addEmit(program, connect);
addAsk(program, connect);
addSetUp(program);
addUnpushed(program);
void runProgram(program);
