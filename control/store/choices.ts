import type { AgentChoices } from '../../shared/schemas/settings.ts';
import type { Db, Tx } from './database.ts';
import { findRepository } from './repositories.ts';
import { updateRows } from './rows.ts';
import type { ItemRow, RepositoryRow } from './tables.ts';

export function choicesOf(row: { choices: string | null } | undefined): AgentChoices | undefined {
  return row?.choices ? (JSON.parse(row.choices) as AgentChoices) : undefined;
}

/** Null when nothing is chosen. Equal choices give equal text. */
export function choicesColumn({ agent, model, maxUsd }: AgentChoices = {}): string | null {
  const text = JSON.stringify({ agent, model, maxUsd });
  return text === '{}' ? null : text;
}

export async function saveDefaultChoices(
  tx: Tx,
  { id }: RepositoryRow,
  choices: AgentChoices,
): Promise<void> {
  await updateRows(tx, 'repositories', { id }, { choices: choicesColumn(choices) });
}

export async function withDefaults(db: Db, item: ItemRow, asked: AgentChoices = {}): Promise<AgentChoices> {
  return overDefaults(await findRepository(db, item.factory, item.repository), asked);
}

/** `asked` over the repository's defaults. A default model belongs to the default agent. */
export function overDefaults(repository: RepositoryRow | undefined, asked: AgentChoices): AgentChoices {
  const usual = choicesOf(repository) ?? {};
  const agent = asked.agent ?? usual.agent;
  const model = asked.model ?? (agent === usual.agent ? usual.model : undefined);
  return { agent, model, maxUsd: asked.maxUsd ?? usual.maxUsd };
}
