import { readFileSync } from 'node:fs';
import { packageFile } from '../../../../shared/system/package-files.ts';
import { buildImage, type ImagePlan, type Workshop } from './build-image.ts';

export function buildUniversalImage(workshop: Workshop): Promise<string> {
  return buildImage(universalPlan(workshop.settings.build.universalBase), workshop);
}

export function universalPlan(base: string): ImagePlan {
  return {
    kind: 'universal',
    dockerfile: readFileSync(packageFile('images', 'universal', 'Dockerfile'), 'utf8'),
    args: { BASE: base },
    // No repository has a say in this Dockerfile.
    network: 'default',
  };
}
