import { z } from 'zod';

/** One thing that a transcript says, whichever agent wrote it. */
export type Entry =
  | { kind: 'user'; text: string; images?: Image[] }
  | { kind: 'agent' | 'thinking' | 'context'; text: string }
  | { kind: 'call'; id: string; tool: string; input: unknown }
  | { kind: 'result'; id: string; text: string; failed: boolean; images?: Image[] };

export type CallEntry = Extract<Entry, { kind: 'call' }>;
export type ResultEntry = Extract<Entry, { kind: 'result' }>;

export const Id = z.string().max(200);
export const Model = z.string().min(1).max(150);
/** A token count. No real reply comes near the bound, which keeps the sums exact. */
export const Count = z.int().min(0).max(1e9).catch(0);

/** A list of which only the members that fit count, so that a kind which an agent adds later hides nothing else. */
export function thoseThatFit<T>(member: z.ZodType<T>): z.ZodType<T[]> {
  return z.array(z.unknown()).transform((all) => all.flatMap((one) => member.safeParse(one).data ?? []));
}

/** Text, given as it is or as a list of blocks. */
const Text = z.union([
  z.string(),
  thoseThatFit(z.object({ text: z.string() })).transform((blocks) =>
    blocks.map(({ text }) => text).join('\n'),
  ),
]);

/** A picture that a browser can show, and that can hold no script. Its data is base64. */
export const Image = z.object({
  mediaType: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
  data: z.string().refine((data) => data !== '' && !/[^A-Za-z0-9+/=]/.test(data)),
});
export type Image = z.infer<typeof Image>;

/** What an entry shows. It has `images` only if there are any. */
export interface Shown {
  text: string;
  images?: Image[];
}

/** Text, given as it is or as a list of blocks, of which those that fit `picture` are its images. */
export function textAndImages(picture: z.ZodType<Image>): z.ZodType<Shown> {
  const pictures = thoseThatFit(picture);
  return z.union([z.string(), z.array(z.unknown())]).transform((content) => {
    const images = typeof content === 'string' ? [] : pictures.parse(content);
    return { text: Text.parse(content), ...(images.length > 0 && { images }) };
  });
}
