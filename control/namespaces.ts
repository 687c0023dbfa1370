import type { Client } from '@temporalio/client';

/** The control plane's way to Temporal. */
export interface TemporalLink {
  /** For the factories that have no namespace of their own. */
  client: Client;
  namespace: string;
  /** Where runners reach it. */
  address: string;
  /** Absent for the embedded stack's server. */
  outside?: {
    tls: boolean;
    /** For the factories that have a namespace of their own, by slug. */
    clients: Map<string, Client>;
  };
}

export function clientOf({ client, outside }: TemporalLink, factory: string): Client {
  return outside?.clients.get(factory) ?? client;
}

export function namespaceOf(temporal: TemporalLink, factory: string): string {
  return temporal.outside?.clients.get(factory)?.options.namespace ?? temporal.namespace;
}

/** One for each namespace. */
export function allClients({ client, outside }: TemporalLink): Client[] {
  const clients = [client, ...(outside?.clients.values() ?? [])];
  return [...new Map(clients.map((one) => [one.options.namespace, one])).values()];
}
