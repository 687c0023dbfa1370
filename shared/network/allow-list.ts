import { PRESETS } from './presets.ts';

/** `host` is as a URL spells it: lower case, Punycode, and an IPv6 address in brackets. */
export interface Destination {
  host: string;
  port: number;
}

/** A `host` that starts with `*.` stands for every name below the rest. */
export interface HostRule {
  host: string;
  ports: number[];
}

const DEFAULT_PORTS = [80, 443];
const PRESET_ENTRIES = new Map(Object.entries(PRESETS).map(([name, hosts]) => [`preset:${name}`, hosts]));
const NAME = /^[\w-]+(\.[\w-]+)*$/;

/** The rules of `runner.allowHosts`. */
export function hostRules(entries: readonly string[]): HostRule[] {
  return entries
    .flatMap((entry) => PRESET_ENTRIES.get(entry) ?? entry)
    .flatMap((entry) => parseRule(entry) ?? []);
}

/** What is wrong with an entry of `runner.allowHosts`, if anything. */
export function entryProblem(entry: string): string | undefined {
  if (PRESET_ENTRIES.has(entry) || parseRule(entry)) return undefined;
  const expected = entry.startsWith('preset:')
    ? `one of ${[...PRESET_ENTRIES.keys()].join(', ')}`
    : 'one host with no scheme or path, such as example.com, *.example.com, 10.0.0.5:8443 or preset:npm';
  return `expected ${expected}, got ${JSON.stringify(entry)}`;
}

export function isListed(rules: readonly HostRule[], { host, port }: Destination): boolean {
  return rules.some(
    (rule) =>
      rule.ports.includes(port) &&
      (rule.host.startsWith('*.') ? host.endsWith(rule.host.slice(1)) : host === rule.host),
  );
}

/** The shortest entry that lists a destination. */
export function entryFor({ host, port }: Destination): string {
  return DEFAULT_PORTS.includes(port) ? host : `${host}:${port}`;
}

/** Reads `host` or `host:port`, in any spelling that a URL takes. */
export function parseAuthority(text: string): { host: string; port: number | undefined } | undefined {
  const [, name, digits] = /^(\[[\da-f:.]+\]|[^\s:/\\@?#%]+)(?::(\d{1,5}))?$/i.exec(text) ?? [];
  const port = digits === undefined ? undefined : Number(digits);
  if (name === undefined || port === 0 || !URL.canParse(`http://${text}`)) return undefined;
  const host = new URL(`http://${name}`).hostname.replace(/\.$/, '');
  return host.startsWith('[') || NAME.test(host) ? { host, port } : undefined;
}

/** A host as a socket wants it. */
export function withoutBrackets(host: string): string {
  return host.replace(/[[\]]/g, '');
}

function parseRule(entry: string): HostRule | undefined {
  const wildcard = entry.startsWith('*.') ? '*.' : '';
  const parsed = parseAuthority(entry.slice(wildcard.length)) ?? parseAuthority(`[${entry}]`);
  if (!parsed || (wildcard && /^\[|^[\d.]+$/.test(parsed.host))) return undefined;
  return { host: wildcard + parsed.host, ports: parsed.port === undefined ? DEFAULT_PORTS : [parsed.port] };
}
