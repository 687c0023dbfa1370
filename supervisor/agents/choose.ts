import { AgentName, type AgentChoices, type RunnerSettings } from '../../shared/schemas/settings.ts';
import { priceProblem } from '../gateway/model/spending.ts';
import type { RunnerFolder } from '../job/runner-folder.ts';
import type { Agent } from './agent.ts';
import { AGENTS } from './registry.ts';

/** A claim's model is for its builder alone. Its judges keep the runner's. */
export type ClaimSettings = RunnerSettings & { builderModel?: string | undefined };

/** The agents of one claim. */
export interface ClaimAgents {
  builder: Agent;
  judge: Agent;
  /** Those that the build's sandbox has, the builder first. A command of your own gets each one that is configured. */
  inBuild: Agent[];
}

/** A runner's settings for one claim. The claim can lower a spending limit that the runner sets, and never raise it. */
export function withChoices(
  settings: RunnerSettings,
  { agent = settings.agent, model, maxUsd }: AgentChoices = {},
): ClaimSettings {
  const limits = [maxUsd ?? [], settings.maxUsd ?? []].flat();
  return {
    ...settings,
    agent,
    builderModel: model,
    maxUsd: limits.length > 0 ? Math.min(...limits) : settings.maxUsd,
  };
}

/** The agents that have a usable credential now. */
export function usableAgents(settings: RunnerSettings): AgentName[] {
  return AgentName.options.filter((name) => AGENTS[name].credentialProblem(settings) === undefined);
}

/** The agents that these settings choose or configure, the builder first. */
export function agentsInUse(settings: RunnerSettings): AgentName[] {
  const configured = AgentName.options.filter(
    (name) => settings[name].credentialFile ?? settings[name].executable,
  );
  return [...new Set([settings.agent, settings.judge.agent ?? settings.agent, ...configured])];
}

export async function openAgent(
  name: AgentName,
  settings: RunnerSettings,
  runner: RunnerFolder,
  tell: (line: string) => void = () => {},
): Promise<Agent> {
  const folder = runner.subfolder('programs');
  await AGENTS[name].install(settings, folder, tell);
  return AGENTS[name].configure(settings, folder);
}

/** Fetches what is missing of a claim's agents, and of no other. */
export async function openAgents(
  settings: ClaimSettings,
  runner: RunnerFolder,
  tell?: (line: string) => void,
): Promise<ClaimAgents> {
  const { agent, builderModel: model } = settings;
  const forBuilder = model === undefined ? settings : { ...settings, [agent]: { ...settings[agent], model } };
  const builder = await openAgent(agent, forBuilder, runner, tell);
  const judge = await openAgent(settings.judge.agent ?? agent, settings, runner, tell);
  const others = settings.command === undefined ? [] : agentsInUse(settings).filter((name) => name !== agent);
  const inBuild = [builder];
  for (const name of others) {
    // A command may want only the agent's route to its model, so it has to name the program to get it.
    const isUsed = name === settings.judge.agent || settings.command?.split(/\W+/).includes(name);
    inBuild.push(isUsed ? await openAgent(name, settings, runner, tell) : AGENTS[name].configure(settings));
  }
  return { builder, judge, inBuild };
}

/** Why a spending limit that someone set could not be held, if the builder's or the judge's model has no price. */
export function unknownPrice(settings: RunnerSettings, { builder, judge }: ClaimAgents): string | undefined {
  return [builder.model, judge.model].map((model) => model && priceProblem(settings, model)).find(Boolean);
}
