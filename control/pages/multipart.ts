/**
 * Reads a form that has files. Its text becomes the request's body, as any other form's does. Its files wait in memory,
 * so that nothing is stored of a form that is refused. Without a login and its token, they are not even held.
 */
import { Busboy, type BusboyFileStream, type BusboyHeaders } from '@fastify/busboy';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Refusal } from '../../shared/errors.ts';
import { cut } from '../../shared/text.ts';
import type { Services } from '../services.ts';
import { hasCsrfToken } from './csrf.ts';
import { MAX_FORM_BYTES, problemWithFiles } from './form-limits.ts';
import { notAForm, tooMuchText } from './plain-words.ts';
import { cookieIn, findVisitor } from './visitor.ts';

const MAX_PARTS = 100;

export interface SentFile {
  name: string;
  size: number;
  chunks: Buffer[];
}

export interface SentFiles {
  files: SentFile[];
  /** Set when the form must be refused for its files. */
  refusal?: Refusal;
}

const sent = new WeakMap<FastifyRequest, SentFiles>();

export function filesOf(request: FastifyRequest): SentFiles {
  return sent.get(request) ?? { files: [] };
}

export function acceptFiles(pages: FastifyInstance, services: Services): void {
  pages.addContentTypeParser('multipart/form-data', async (request: FastifyRequest) => {
    const visitor = await findVisitor(services, request);
    const mayAttach = (fields: unknown): boolean =>
      visitor?.permissions.includes('comments.write') === true &&
      hasCsrfToken(fields, cookieIn(services, request));
    const { fields, ...files } = await readForm(request, mayAttach).catch(asRefusal);
    sent.set(request, files);
    return fields;
  });
}

/** Resolves as soon as a file passes a limit, and drops the rest as it comes. So a form's files follow its text. */
function readForm(
  { headers, raw }: FastifyRequest,
  mayAttach: (fields: unknown) => boolean,
): Promise<SentFiles & { fields: Record<string, string> }> {
  return new Promise((resolve, reject) => {
    const fields = Object.create(null) as Record<string, string>;
    const files: SentFile[] = [];
    let refusal: Refusal | undefined;
    let textBytes = 0;
    const parser = new Busboy({
      headers: headers as BusboyHeaders,
      limits: { fieldSize: MAX_FORM_BYTES, parts: MAX_PARTS },
    });
    const stop = (error?: unknown): void => {
      raw.unpipe(parser).resume();
      if (error) reject(error);
      else resolve({ fields, files, ...(refusal && { refusal }) });
    };
    const take = (stream: BusboyFileStream, name: string): void => {
      const file: SentFile = { name: cut(name, 127), size: 0, chunks: [] };
      files.push(file);
      if (!mayAttach(fields)) refusal = new Refusal(403, 'forbidden', 'This login may not attach files.');
      stream.on('data', (chunk: Buffer) => {
        file.size += chunk.length;
        if (!refusal) file.chunks.push(chunk);
        const problem = problemWithFiles(files);
        if (problem === undefined) return;
        refusal = new Refusal(413, 'too_large', problem);
        stop();
      });
    };
    parser.on('field', (name, value, _isNameCut, isCut) => {
      textBytes += Buffer.byteLength(value);
      if (isCut || textBytes > MAX_FORM_BYTES) stop(tooMuchText());
      else fields[name] = value;
    });
    parser.on('file', (_field, stream, name) => {
      stream.on('error', stop);
      // A field in which no file was chosen sends one without a name.
      if (name) take(stream, name);
      else stream.resume();
    });
    parser.on('partsLimit', () => {
      refusal = new Refusal(413, 'too_large', problemWithFiles(files) ?? 'The form has too many fields.');
      stop();
    });
    parser.on('error', stop).on('finish', () => stop());
    raw.on('error', stop).pipe(parser);
  });
}

function asRefusal(error: unknown): never {
  throw error instanceof Refusal ? error : notAForm(400);
}
