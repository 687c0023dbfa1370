import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';

/** `container.attach` also sends its options as a body, which some engines pass on as input. */
export function attach(engine: Docker, container: Docker.Container): Promise<Duplex> {
  const request = {
    method: 'POST',
    path: `/containers/${container.id}/attach?`,
    options: { stream: true, stdin: true, stdout: true, stderr: true },
    file: Buffer.alloc(0),
    hijack: true,
    statusCodes: {},
  };
  return new Promise((resolve, reject) => {
    engine.modem.dial(request, (error, socket) => (error ? reject(error) : resolve(socket as Duplex)));
  });
}
