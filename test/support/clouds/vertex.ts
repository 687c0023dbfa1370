import { generateKeyPairSync, randomUUID, verify } from 'node:crypto';
import { inTurns, type ModelScript } from '../model.ts';
import { modelBehind, sendJson, serve, wholeMessage, type Handler } from './front.ts';

export const VERTEX = { project: 'acme-builds', region: 'us-east5' };
export const VERTEX_MODELS = '/v1/projects/acme-builds/locations/us-east5/publishers/anthropic/models/';

const EMAIL = 'runner@acme-builds.iam.test';
const USER = {
  client_id: 'dummy-client',
  client_secret: 'dummy-client-secret',
  refresh_token: '1//dummy-refresh',
};

export function newKeyPair() {
  return generateKeyPairSync('rsa', {
    modulusLength: 2048,
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
  });
}
const KEYS = newKeyPair();

/** Vertex AI and Google's token endpoint. Each credential names that endpoint, so none is sent to Google's. */
export async function startVertex(script: ModelScript = inTurns(), start: typeof serve = serve) {
  const { ask, requests } = await modelBehind(script);
  const tokens = {
    made: [] as string[],
    valid: new Set<string>(),
    seconds: 3600,
    areAccepted: true,
    status: 200,
  };
  const received: { url: string; headers: object }[] = [];

  const grant: Handler = (_, bytes, response) => {
    const form = Object.fromEntries(new URLSearchParams(String(bytes)));
    if (tokens.status !== 200) return sendJson(response, tokens.status, { error: 'internal_failure' });
    if (!isGranted(form)) {
      const error_description = `Invalid: ${form.assertion ?? form.refresh_token}`;
      return sendJson(response, 400, { error: 'invalid_grant', error_description });
    }
    const access_token = `ya29.dummy-${randomUUID()}`;
    tokens.made.push(access_token);
    if (tokens.areAccepted) tokens.valid.add(access_token);
    return sendJson(response, 200, { access_token, expires_in: tokens.seconds, token_type: 'Bearer' });
  };

  const url = await start(async (request, bytes, response) => {
    const { url: path = '', headers } = request;
    if (path === '/token') return grant(request, bytes, response);
    received.push({ url: path, headers });
    const fail = (code: number, message: string) => sendJson(response, code, { error: { code, message } });
    const token = headers.authorization?.replace(/^Bearer /, '') ?? '';
    if (!tokens.valid.has(token)) return fail(401, `Invalid authentication credentials: ${token}`);
    const [model = '', method] = path.replace(VERTEX_MODELS, '').split(':');
    if (!path.startsWith(VERTEX_MODELS)) return fail(404, 'Not found.');
    if (model === 'count-tokens') return sendJson(response, 200, { input_tokens: 10 });
    const body = JSON.parse(String(bytes));
    if (body.anthropic_version !== 'vertex-2023-10-16') return fail(400, 'anthropic_version is required.');
    const name = model.replace('@', '-');
    if (method === 'rawPredict') return sendJson(response, 200, wholeMessage(name));
    const reply = await ask(name, body);
    // Google's own front refuses for quota, and wraps the error of a stream in an array.
    if (reply.status === 429) {
      const { error } = (await reply.json()) as { error: object };
      return sendJson(response, 429, [{ error: { code: 429, ...error } }]);
    }
    response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type')! });
    return response.end(await reply.text());
  });

  const token_uri = `${url}/token`;
  const serviceAccount = {
    type: 'service_account',
    client_email: EMAIL,
    private_key: KEYS.privateKey,
    token_uri,
  };
  const user = { type: 'authorized_user', ...USER, quota_project_id: 'acme-quota', token_uri };
  return { url, tokens, received, requests, serviceAccount, user };
}

function isGranted(form: Record<string, string>): boolean {
  if (form.grant_type === 'refresh_token')
    return Object.entries(USER).every(([name, value]) => form[name] === value);
  const [header = '', payload = '', signature = ''] = form.assertion?.split('.') ?? [];
  const signed = Buffer.from(`${header}.${payload}`);
  if (!verify('RSA-SHA256', signed, KEYS.publicKey, Buffer.from(signature, 'base64url'))) return false;
  const { iss, aud, scope, iat, exp } = JSON.parse(String(Buffer.from(payload, 'base64url')));
  return (
    form.grant_type === 'urn:ietf:params:oauth:grant-type:jwt-bearer' &&
    iss === EMAIL &&
    aud === 'https://oauth2.googleapis.com/token' &&
    scope === 'https://www.googleapis.com/auth/cloud-platform' &&
    exp * 1000 > Date.now() &&
    exp - iat <= 3600
  );
}
