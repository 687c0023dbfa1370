import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, sign } from 'node:crypto';
import { TestRepository } from '../git.ts';
import type { Answer } from './mirror.ts';
import { digest } from './packages.ts';

/** A module as the public proxy serves a large one, which is by a redirect, and its lines of go.sum. */
export function goModule(path: string, version: string, files: Record<string, string>) {
  const inZip = Object.fromEntries(
    Object.entries(files).map(([name, text]) => [`${path}@${version}/${name}`, text]),
  );
  const cwd = TestRepository.create(inZip).folder;
  const goMod = files['go.mod'] ?? `module ${path}\n`;
  const [stem, stored] = [`proxy.golang.org/${path}/@v/${version}`, `storage.googleapis.com/${path}.zip`];
  const answers: Record<string, Answer> = {
    [`${stem}.info`]: { json: { Version: version } },
    [`${stem}.mod`]: goMod,
    [`${stem}.zip`]: { redirect: `https://${stored}` },
    [stored]: execFileSync('zip', ['-q', '-', ...Object.keys(inZip)], { cwd }),
  };
  const sums = `${path} ${version} ${hashOf(inZip)}\n${path} ${version}/go.mod ${hashOf({ 'go.mod': goMod })}\n`;
  return { name: `${path}@${version}`, answers, sums };
}

/** A checksum database of one module, since Go takes no toolchain without one. `key` is for `GOSUMDB`. */
export function checksumDatabase({ name, sums }: ReturnType<typeof goModule>) {
  const host = 'sum.golang.org';
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const typedKey = Buffer.concat([
    Buffer.of(1),
    Buffer.from(publicKey.export({ format: 'jwk' }).x!, 'base64url'),
  ]);
  const keyId = digest('sha256', Buffer.concat([Buffer.from(`${host}\n`), typedKey])).slice(0, 8);
  const leaf = Buffer.from(digest('sha256', `\0${sums}`), 'hex');
  const tree = `go.sum database tree\n1\n${leaf.toString('base64')}\n`;
  const signature = Buffer.concat([Buffer.from(keyId, 'hex'), sign(null, Buffer.from(tree), privateKey)]);
  const answers: Record<string, Answer> = {
    [`${host}/lookup/${name}`]: `0\n${sums}\n${tree}\n— ${host} ${signature.toString('base64')}\n`,
    [`${host}/tile/8/0/000.p/1`]: leaf,
  };
  return { answers, key: `${host}+${keyId}+${typedKey.toString('base64')}` };
}

function hashOf(files: Record<string, string>): string {
  const lines = Object.keys(files)
    .sort()
    .map((name) => `${digest('sha256', files[name]!)}  ${name}\n`);
  return `h1:${digest('sha256', lines.join(''), 'base64')}`;
}
