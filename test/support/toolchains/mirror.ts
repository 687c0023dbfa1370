import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, existsSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { PRESETS } from '../../../shared/network/presets.ts';
import { temporaryFolder } from '../git.ts';

export type Answer =
  string | Buffer | { file: string } | { redirect: string } | { json: unknown; type?: string };

/** Answers a URL of the public registry that it plays, or leaves it to the next. */
export type Registry = (url: URL) => Answer | undefined;

export interface Mirror {
  /** For the runner's `HTTPS_PROXY`. */
  proxy: string;
  caFile: string;
  /** Each URL that was asked for. */
  requests: string[];
}

/**
 * A proxy on loopback that answers for every host itself, under a certificate of its own. So the tools run with
 * their default settings, and the gateway sees the public names that the presets list. It ends with the test file.
 */
export function useMirror(...registries: Registry[]): () => Promise<Mirror> {
  let started: Promise<Mirror> | undefined;
  const proxy = createServer((_request, response) => response.writeHead(404).end());
  afterAll(() => proxy.close().closeAllConnections());

  async function start() {
    const { caFile, ...tls } = makeCertificate([...new Set(Object.values(PRESETS).flat())]);
    const requests: string[] = [];
    const site = createTlsServer(tls, (request, response) => {
      const url = new URL(`https://${request.headers.host}${request.url}`);
      requests.push(url.href);
      const answer = registries.reduce<Answer | undefined>(
        (found, registry) => found ?? registry(url),
        undefined,
      );
      if (answer === undefined) response.writeHead(404).end();
      else if (typeof answer === 'string' || Buffer.isBuffer(answer)) response.end(answer);
      else if ('redirect' in answer) response.writeHead(302, { location: answer.redirect }).end();
      else if ('json' in answer)
        response
          .setHeader('content-type', answer.type ?? 'application/json')
          .end(JSON.stringify(answer.json));
      else
        createReadStream(answer.file).pipe(response.setHeader('content-length', statSync(answer.file).size));
    });
    proxy.on('connect', (_request, socket) => {
      socket.on('error', () => socket.destroy()).write('HTTP/1.1 200 OK\r\n\r\n');
      site.emit('connection', socket);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    return { proxy: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`, caFile, requests };
  }
  return () => (started ??= start());
}

/** A registry of fixed answers, by URL without its scheme. */
export function answering(answers: Record<string, Answer>): Registry {
  return ({ host, pathname }) => answers[host + decodeURIComponent(pathname)];
}

export function fileIn(folder: string, path: string): Answer | undefined {
  const file = join(folder, path);
  return existsSync(file) && statSync(file).isFile() ? { file } : undefined;
}

/** Some tools refuse a server whose own certificate is an authority's, so there are two. */
function makeCertificate(hosts: string[]) {
  const folder = temporaryFolder();
  const make = (name: string, ...flags: string[]) => {
    const usual = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name}`;
    const files = ['-keyout', `${name}.key`, '-out', `${name}.pem`];
    execFileSync('openssl', [...usual.split(' '), ...files, ...flags], { cwd: folder, stdio: 'pipe' });
  };
  make('ca', '-addext', 'keyUsage=keyCertSign');
  const names = `subjectAltName=${hosts.map((host) => `DNS:${host}`).join(',')}`;
  make('site', '-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', names, '-addext', 'basicConstraints=CA:FALSE');
  const read = (name: string) => readFileSync(join(folder, name));
  return { caFile: join(folder, 'ca.pem'), key: read('site.key'), cert: read('site.pem') };
}
