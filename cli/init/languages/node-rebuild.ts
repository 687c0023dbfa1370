import type { Project } from '../project.ts';

/** In a `package.json`: an install script, or a local package. It is a pattern for grep too. */
const OWN_CODE = /"((pre|post)?(install|prepare)|prepublish|injected)" *:|"file:/;
/** The setup script asks this itself, so that it stays right when the project gets its first install script. */
const USES_OWN_CODE = `git grep -qE '${OWN_CODE.source}' -- '*package.json'`;

/** What the setup script builds again. A script or a hook of pnpm may change dependencies, which that does not undo. */
export function rebuiltSources(project: Project): string[] {
  const usesOwnCode = project.files.some(
    (path) => path.endsWith('package.json') && OWN_CODE.test(project.text(path)),
  );
  return usesOwnCode && !project.has('.pnpmfile.cjs')
    ? ['**/*.{js,jsx,cjs,mjs,ts,tsx,cts,mts,vue,svelte}', '!**/{scripts,tools}/**']
    : [];
}

/** The setup script's lines, for an install that builds or copies the project's own code. */
export function rebuildLines(project: Project, reinstall: string): string[] {
  const settings = ['.npmrc', 'pnpm-workspace.yaml'].map((path) => project.text(path)).join('\n');
  const isAlwaysNeeded = project.hasAny(/(^|\/)binding\.gyp$/) || /inject-?workspace/i.test(settings);
  // Prisma's package has an install script that reads the project's schema, and writes into node_modules.
  const hasPrisma = project.hasAny(/\.prisma$/) && project.text('package.json').includes('"@prisma/client"');
  return [
    "# Install scripts and local packages must come from this checkout's code, and not from the snapshot's.",
    ...(isAlwaysNeeded ? [reinstall] : [`if ${USES_OWN_CODE}; then`, `  ${reinstall}`, 'fi']),
    ...(hasPrisma ? ['[ ! -x node_modules/.bin/prisma ] || node_modules/.bin/prisma generate'] : []),
  ];
}
