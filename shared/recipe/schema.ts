import { z } from 'zod';

export const LIFECYCLE = [
  'onCreateCommand',
  'updateContentCommand',
  'postCreateCommand',
  'postStartCommand',
] as const;

const Text = z.string().regex(/^[^\0]*$/, 'expected text without a NUL character');
const Name = z.string().regex(/^[^=\0]+$/);
const Line = z.union([Text, z.array(Text)]);
const Commands = z
  .union([Line, z.record(z.string(), Line)], 'expected a shell line, a list of words, or keys with either')
  .optional();
export type Commands = z.infer<typeof Commands>;

const User = z
  .string()
  .regex(/^\w[\w.-]*(:\w[\w.-]*)?$/, 'expected a user, or user:group')
  .optional();

export const BuildKeys = z.object({
  dockerfile: Text.min(1),
  context: Text.default('.'),
  args: z.record(Name, Text).default({}),
  target: Text.optional(),
});

export const RecipeKeys = z.object({
  $schema: z.unknown().optional(),
  name: z.unknown().optional(),
  image: Text.min(1).optional(),
  build: BuildKeys.optional(),
  containerEnv: z.record(Name, Text).default({}),
  remoteEnv: z.record(Name, Text.nullable()).default({}),
  containerUser: User,
  remoteUser: User,
  onCreateCommand: Commands,
  updateContentCommand: Commands,
  postCreateCommand: Commands,
  postStartCommand: Commands,
});
export type RecipeKeys = z.infer<typeof RecipeKeys>;

/** Each would weaken the sandbox or act on the host. */
export const REFUSED_KEYS = [
  'appPort',
  'build.options',
  'capAdd',
  'dockerComposeFile',
  'initializeCommand',
  'mounts',
  'privileged',
  'runArgs',
  'securityOpt',
  'workspaceMount',
];
