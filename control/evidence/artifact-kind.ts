import mime from 'mime';
import type { ArtifactKind } from '../../shared/schemas/evidence.ts';

export function mediaTypeOf(name: string): string {
  return mime.getType(name) ?? 'application/octet-stream';
}

export function artifactKindOf(mediaType: string): ArtifactKind {
  if (mediaType.startsWith('image/')) return 'screenshot';
  if (mediaType.startsWith('video/')) return 'video';
  if (mediaType === 'text/html' || mediaType === 'application/pdf') return 'report';
  return mediaType.startsWith('text/') ? 'log' : 'file';
}
