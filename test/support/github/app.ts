import { generateKeyPairSync, randomBytes, verify } from 'node:crypto';
import { APP, type Author, nextId } from './records.ts';

export type Permissions = Record<string, 'read' | 'write'>;

export interface Token {
  token: string;
  author: Author;
  /** Absent from a person's token. */
  installation?: Installation;
  /** Their ids. Absent when the token is not limited to some. */
  repositories?: number[];
  /** How many more requests to the API, and to git, meet a server that has not learnt of it yet. */
  lag?: Lag;
  permissions: Permissions;
  expiresAt: number;
}

export interface Lag {
  status: 401 | 403 | 404;
  api: number;
  git: number;
}

export interface Installation {
  id: number;
  owner: string;
  state: 'active' | 'suspended' | 'removed';
}

const keys = generateKeyPairSync('rsa', { modulusLength: 2048 });

/** The GitHub App: its key, its installations, one to an owner, and the tokens given out. */
export class App {
  readonly id = 4242;
  readonly clientId = 'Iv1.standin';
  readonly slug = 'outerlayer';
  /** In PKCS#1, as GitHub hands it out. */
  readonly privateKey = keys.privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();
  readonly installations: Installation[] = [];
  readonly tokens: Token[] = [];
  tokenLifetimeMs = 3_600_000;
  /** That of each token from now on. */
  lag: Lag | undefined;
  permissions: Permissions = {
    metadata: 'read',
    contents: 'write',
    pull_requests: 'write',
    issues: 'write',
    checks: 'read',
    statuses: 'write',
  };

  installationOf(owner: string): Installation | undefined {
    return this.installations.find((each) => each.owner === owner && each.state !== 'removed');
  }

  install(owner: string): Installation {
    if (!this.installationOf(owner)) this.installations.push({ id: nextId(), owner, state: 'active' });
    return this.installationOf(owner)!;
  }

  issueToken(fields: Pick<Token, 'permissions'> & Partial<Token>): Token {
    const token = `${fields.installation ? 'ghs' : 'gho'}_${randomBytes(18).toString('hex')}`;
    const expiresAt = Math.ceil((Date.now() + this.tokenLifetimeMs) / 1000) * 1000;
    this.tokens.push({ token, author: APP, expiresAt, lag: this.lag && { ...this.lag }, ...fields });
    return this.tokens.at(-1)!;
  }

  expireTokens(): void {
    for (const token of this.tokens) token.expiresAt = 0;
  }

  liveToken(secret: string | undefined): Token | undefined {
    const found = this.tokens.find(({ token, expiresAt }) => token === secret && expiresAt > Date.now());
    return found?.installation?.state === 'removed' ? undefined : found;
  }

  /** A JWT is signed with RS256, names the App, and ends within ten minutes. */
  signed(jwt: string): boolean {
    const [header, claims, signature] = jwt.split('.');
    if (!header || !claims || !signature) return false;
    const signedPart = Buffer.from(`${header}.${claims}`);
    if (!verify('sha256', signedPart, keys.publicKey, Buffer.from(signature, 'base64url'))) return false;
    const decode = (part: string) => JSON.parse(Buffer.from(part, 'base64url').toString());
    const { iss, iat, exp } = decode(claims);
    const now = Date.now() / 1000;
    const named = [String(this.id), this.clientId].includes(String(iss));
    return decode(header).alg === 'RS256' && named && iat <= now && now < exp && exp <= now + 600;
  }
}

/** Whether the permissions hold one such as `contents:write`. */
export function permits(permissions: Permissions, needed: string): boolean {
  const [name, level] = needed.split(':');
  return permissions[name!] === 'write' || permissions[name!] === level;
}

/** The status with which a server refuses a token that is too new for it. */
export function lagOf({ lag }: Token, service: 'api' | 'git'): number | undefined {
  return lag && lag[service]-- > 0 ? lag.status : undefined;
}

export function reaches(token: Token, repository: { id: number; owner: string }): boolean {
  if (token.installation && token.installation.owner !== repository.owner) return false;
  return token.repositories?.includes(repository.id) ?? true;
}
