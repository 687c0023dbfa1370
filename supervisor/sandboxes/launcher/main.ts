// The one long-lived process in a sandbox. It serves the host over standard input and output.
import { createServer, type ServerHttp2Stream } from 'node:http2';
import { setFlagsFromString } from 'node:v8';
import { messageOf } from '../../../shared/errors.ts';
import { sessionOptions, sessionWindowBytes, statuses, type Requests } from '../protocol.ts';
import { transport } from '../transport.ts';
import { accept, arrivals } from './connections.ts';
import { get, list, put } from './files.ts';
import { freeze } from './freeze.ts';
import { prepare } from './prepare.ts';
import { reply } from './reply.ts';
import { input, kill, run } from './steps.ts';

type Handlers = {
  [Name in keyof Requests]: (stream: ServerHttp2Stream, request: Requests[Name]) => void | Promise<void>;
};
const handlers: Handlers = { prepare, arrivals, accept, run, input, kill, put, get, list, freeze };

// A young generation that stays small keeps our share of the memory limit low. As an argument, any flag of V8's
// would make Node compile its own modules anew.
setFlagsFromString('--semi-space-growth-factor=1');

// An agent that tidies up by name, or signals all that it can, should not end its own sandbox.
process.title = 'launcher';
for (const signal of ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2'])
  process.on(signal, () => {});

process.stdin.on('end', () => process.exit());
const server = createServer(sessionOptions)
  .on('session', (session) => {
    session.setLocalWindowSize(sessionWindowBytes);
    session.on('close', () => process.exit());
  })
  .on('stream', (stream, headers) => {
    const [name, query = ''] = String(headers[':path']).slice(1).split('?');
    void serve(stream, name as keyof Requests, query);
  });
// The host speaks first, since an engine drops what a container writes before the host has attached.
process.stdin.once('readable', () => server.emit('connection', transport(process.stdin, process.stdout)));

async function serve<Name extends keyof Requests>(
  stream: ServerHttp2Stream,
  name: Name,
  query: string,
): Promise<void> {
  // The host may drop a request at any time.
  stream.on('error', () => {});
  try {
    await handlers[name](stream, JSON.parse(decodeURIComponent(query)) as Requests[Name]);
  } catch (error) {
    if (stream.headersSent) stream.destroy(new Error(messageOf(error)));
    else reply(stream, statuses.failed, messageOf(error));
  }
}
