import { RunnerSettings } from '../../../../shared/schemas/settings.ts';
import { obtainImage } from './engine.ts';

/** Where a sandbox's image comes from. It is asked only once Docker has answered. */
export interface ImageSource {
  /** Returns the name of an image that the engine has, or throws a `UsageError`. */
  obtain(): Promise<string>;
  /** Hears why bubblewrap is used in place of a container. */
  passedOver?(reason: string): void;
}

/** The image of a repository that has no recipe. */
export function hostImage({ image, build, limits }: Partial<RunnerSettings>): ImageSource {
  return {
    obtain: async () => {
      if (image !== undefined) return obtainImage(image).then(() => image);
      const { buildUniversalImage } = await import('./universal.ts');
      return buildUniversalImage({ settings: RunnerSettings.parse({ build, limits }) });
    },
  };
}

/** For a forecast that starts no sandbox. It builds nothing, since a recipe may name another image. */
export function foreseenImage(settings: RunnerSettings): ImageSource {
  if (settings.image !== undefined) return hostImage(settings);
  return { obtain: () => Promise.resolve("the recipe's image, or else the universal image") };
}
