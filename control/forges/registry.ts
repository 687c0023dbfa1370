import type { ControlSettings } from '../../shared/schemas/settings.ts';
import { isTracing, tracer } from '../../shared/tracing/tracing.ts';
import type { Forge, Origin, Place } from './forge.ts';
import { openGitea } from './gitea/forge.ts';
import { openGitHub } from './github/forge.ts';
import type { Mirrors } from './mirrors.ts';
import { openPlainGit } from './plain-git/forge.ts';

type OpenForge = (settings: ControlSettings, mirrors: Mirrors) => Forge | Promise<Forge>;

/** A URL is offered to each in this order. Plain git accepts any, so it comes last. */
const FORGES: Record<Origin['forge'], OpenForge> = {
  github: openGitHub,
  gitea: openGitea,
  git: openPlainGit,
};

export interface Forges {
  all: Forge[];
  /** The forge that a linked repository lives on. */
  of(origin: Pick<Origin, 'forge'>): Forge;
  /** The forge that a URL is on, and the repository's canonical URL and id there. */
  locate(url: string): Promise<Pick<Origin, 'forge'> & Place>;
}

/** Opens every forge, also one without settings, since repositories may still be linked to it. */
export async function openForges(settings: ControlSettings, mirrors: Mirrors): Promise<Forges> {
  const all = await Promise.all(
    Object.values(FORGES).map(async (open) => withSpans(await open(settings, mirrors))),
  );
  return {
    all,
    of(origin) {
      const forge = all.find(({ name }) => name === origin.forge);
      if (!forge)
        throw new Error(
          `This version has no forge "${origin.forge}". Use the version that linked the repository.`,
        );
      return forge;
    },
    async locate(typed) {
      for (const forge of all) {
        const place = await forge.locate(typed);
        if (place) return { forge: forge.name, ...place };
      }
      throw new Error('No forge accepts the URL.');
    },
  };
}

/** Each of a forge's methods gets a span. They all return promises. */
function withSpans(forge: Forge): Forge {
  if (!isTracing()) return forge;
  return new Proxy(forge, {
    get(_forge, name: keyof Forge) {
      const member = forge[name];
      if (typeof member !== 'function') return member;
      return (...args: unknown[]) =>
        tracer.span(
          `forge ${name}`,
          { attributes: { 'outerlayer.forge': forge.name } },
          () => Reflect.apply(member, forge, args) as Promise<unknown>,
        );
    },
  });
}
