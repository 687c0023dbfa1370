// Stands in for `gh pr list`, `create` and `edit`. It talks only to the stand-in whose address it is given.
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

const text = { type: 'string' };
const options = {
  repo: text,
  head: text,
  base: text,
  state: text,
  json: text,
  title: text,
  'body-file': text,
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [, command, number] = positionals;
const { STAND_IN_API: api, GH_ENTERPRISE_TOKEN: token } = process.env;
const name = new URL(values.repo).pathname.replace(/\.git$/, '');
const { title, head, base, state } = values;
const body = values['body-file'] === '-' ? readFileSync(0, 'utf8') : undefined;

if (!token) fail(4, 'To get started with GitHub CLI, please run:  gh auth login');
if (command === 'list') {
  const pulls = (await call('GET', `?state=${String(state)}`)).filter((pull) => pull.head.ref === head);
  const listed = pulls.map((pull) => ({ number: pull.number, isCrossRepository: pull.head.repo.fork }));
  console.log(JSON.stringify(listed, values.json.split(',')));
} else if (command === 'create' && title !== undefined && body !== undefined) {
  console.log((await call('POST', '', { title, body, head, base })).html_url);
} else if (command === 'edit' && (title ?? body) !== undefined) {
  console.log((await call('PATCH', `/${number}`, { title, body })).html_url);
} else fail(1, 'flags are required when not running interactively');

async function call(method, path, fields) {
  const headers = { authorization: `token ${token}` };
  const reply = await fetch(`${api}/repos${name}/pulls${path}`, {
    method,
    headers,
    body: JSON.stringify(fields),
  });
  return reply.ok ? reply.json() : fail(1, await reply.text());
}

function fail(status, message) {
  console.error(message);
  process.exit(status);
}
