/** What a governing repository tells every agent of its factory. */

/** The first that exists holds the instructions. */
export const INSTRUCTION_PATHS = ['.outerlayer/AGENTS.md', 'AGENTS.md', 'CLAUDE.md'];

/** Each folder in these is a skill. Of two with one name, the first counts. */
export const SKILL_FOLDERS = ['.outerlayer/skills', '.agents/skills', '.claude/skills'];

export function isContextPath(path: string): boolean {
  return INSTRUCTION_PATHS.includes(path) || SKILL_FOLDERS.some((folder) => path.startsWith(`${folder}/`));
}
