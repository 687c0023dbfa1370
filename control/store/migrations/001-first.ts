import { sql, type Kysely } from 'kysely';

/** SQLite and PostgreSQL both run these as written. Each can run again, as after a crash part-way. */
const STATEMENTS = `
create table if not exists factories (
  slug text primary key, name text not null, last_item integer not null, automations text,
  governing text, created_at text not null);

create table if not exists members (
  id text primary key, factory text not null references factories, name text not null, role text not null,
  github text, unique (factory, name));

create table if not exists repositories (
  id text primary key, factory text not null references factories, name text not null, url text not null,
  default_branch text not null, pinned integer not null, base text not null, read_at text not null,
  alone integer not null, unreadable integer not null, announced text,
  forge text not null, last_pull integer not null, watched_ms integer, unique (factory, url));
create index if not exists repositories_by_factory on repositories (factory, id);

create table if not exists retired_schedules (id text primary key);

create table if not exists items (
  id text primary key, factory text not null references factories, number integer not null,
  repository text not null, title text not null, body text not null, criteria text not null, issue text,
  criteria_by_agent integer not null, automations integer not null, overrides text not null,
  state text not null, revision integer not null, verdict text not null, verdict_revision integer not null,
  alone integer not null,
  asked_after integer not null, read_at text not null, created_at text not null, unique (factory, number));

create table if not exists heads (
  item text not null references items, repository text not null, head text not null, base text not null,
  conflicts text, primary key (item, repository));

create table if not exists pull_requests (
  item text not null references items, repository text not null, number integer not null,
  branch text not null, base text not null, head text not null, state text not null, title text not null,
  body text not null, url text, comment text, status text, checks text,
  primary key (item, repository, number));
create index if not exists open_pull_requests on pull_requests (repository) where state = 'open';

create table if not exists claims (
  id text primary key, item text not null references items, ordinal integer not null,
  workflow_id text not null, queue text not null, status text not null, code text, reason text,
  runs_agent integer not null, requested_by text not null, requester text, host text,
  isolation text, grounds text not null, left_stale text, cost_before double precision,
  governing_commit text, pushes_closed_at text, plan text, key_expires_at text, cancelled_at text, created_at text not null,
  governing_repository text, waiting_for text, proofs_cause text, ended_at text, unique (item, ordinal));
create index if not exists unended_claims on claims (id) where ended_at is null;
create unique index if not exists one_running_claim on claims (item) where status = 'running';

create table if not exists claim_repositories (
  claim text not null references claims, ordinal integer not null, name text not null, branch text not null,
  default_branch text not null, base text not null, start text not null, merged text,
  primary key (claim, ordinal));

create table if not exists stages (
  claim text not null references claims, name text not null, at text not null, revision integer not null,
  primary key (claim, name));

create table if not exists api_keys (
  id text primary key, hash text not null unique, kind text not null, name text not null,
  factory text references factories, member text, claim text references claims, permissions text not null,
  created_at text not null, revoked_at text);
create index if not exists api_keys_by_factory on api_keys (factory, id) where claim is null;
create index if not exists api_keys_by_claim on api_keys (claim);

create table if not exists logins (
  hash text primary key, kind text not null, api_key text not null references api_keys,
  expires_at text not null);

create table if not exists hosts (
  factory text not null references factories, name text not null, api_key text not null references api_keys,
  public_key text not null, report text not null, seen_at text not null,
  primary key (factory, name));

create table if not exists judge_groups (
  claim text not null references claims, name text not null, start integer not null, stop integer not null,
  attempt integer not null, outcome text not null, tokens text not null,
  primary key (claim, name, start, attempt));

create table if not exists kept_passes (
  item text not null references items, name text not null, passes text not null, primary key (item, name));

create table if not exists acceptances (
  item text not null references items, criterion text not null, text text not null, member text not null,
  reason text not null, primary key (item, criterion));

create table if not exists results (
  item text not null references items, name text not null, recorder text not null, subject text not null,
  definition text, report text not null, revision integer not null, created_at text not null,
  subject_hash text not null, primary key (item, name, recorder, subject_hash));

create table if not exists artifacts (
  id text primary key, item text not null references items, name text not null, kind text not null,
  media_type text not null, bytes integer not null, criterion text, caption text, commit_id text,
  recorder text not null, revision integer not null, created_at text not null, removed_at text,
  unique (item, revision));

create table if not exists findings (
  item text not null references items, ordinal integer not null, finding text not null,
  recorder text not null, primary key (item, ordinal));

create table if not exists comments (
  id text primary key, item text not null references items, thread text not null, author text not null,
  author_kind text not null, member text, body text not null, amend integer not null,
  revision integer not null, created_at text not null, unique (item, revision));

create table if not exists requests (
  item text not null references items, id text not null, kind text not null, author text not null,
  member text, text text not null, starts integer not null, claim text references claims,
  revision integer not null, place integer not null, primary key (item, id));

create table if not exists audit_events (
  id text primary key, factory text not null references factories, item integer not null, event text not null);
create index if not exists audit_by_factory on audit_events (factory, id);
create index if not exists audit_by_item on audit_events (factory, item, id);

create table if not exists logs (
  id text primary key, claim text not null references claims, name text not null, bytes integer not null,
  revision integer not null, unique (claim, name));

create table if not exists sessions (
  id text primary key, item text not null references items, trace_id text not null, subagent integer not null,
  recorder text not null, summary text not null, digest_hash text not null, digest_bytes integer not null,
  copy_id text, bytes integer not null, revision integer not null, unique (item, trace_id));

create table if not exists digests (session text primary key references sessions, digest text not null);

create table if not exists chunks (
  owner text not null, stop integer not null, data bytea not null, primary key (owner, stop));

create table if not exists uploads (id text primary key, created_at text not null);

create table if not exists outbox (
  id text primary key, item text not null references items, ordinal integer not null, signal text not null,
  unique (item, ordinal));
create index if not exists outbox_in_order on outbox (ordinal);

create table if not exists replies (
  id text primary key, fingerprint text not null, sealed bytea, created_at text not null);
create index if not exists replies_by_age on replies (created_at)`;

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS.split(';')) await sql.raw(statement).execute(db);
}
