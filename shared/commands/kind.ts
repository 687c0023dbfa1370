export type CommandKind = 'test' | 'lint' | 'build' | 'vcs' | 'migration' | 'other';

/** Programs that run the tool named after them. */
const RUNNERS =
  /^(?:(?:python[\d.]* -m|(?:uv|poetry|pipenv|pdm|hatch) run|bundle exec|coverage run -m|uvx|bun run|env|sudo|timeout \S+|\w+=\S*) )+/;

/** A tool with its subcommand. The first entry that fits decides. */
const TOOLS: [CommandKind, RegExp][] = [
  ['vcs', tools('git|gh|glab|hg|svn|jj')],
  [
    'migration',
    tools(
      'alembic|flyway|liquibase|goose|dbmate|migrate|prisma (?:migrate|db push)|drizzle-kit (?:migrate|push|generate)',
      '(?:knex|typeorm|sequelize(?:-cli)?) (?:db:)?migrat\\S+|(?:rails|rake) db:(?:migrate|rollback)\\S*',
      '(?:python[\\d.]* )?(?:\\S*manage\\.py|django-admin) (?:migrate|makemigrations)',
      'diesel migration|sqlx migrate|dotnet ef (?:database|migrations)',
    ),
  ],
  [
    'test',
    tools(
      'vitest|jest|mocha|ava|tap|jasmine|karma|playwright test|cypress run|(?:bun|deno|ng) test',
      '(?:node|tsx)(?: -\\S+(?: [^-]\\S*)?)* --test',
      'pytest|py\\.test|unittest|tox|nox|(?:python[\\d.]* )?(?:\\S*manage\\.py|django-admin) test',
      'go test|gotestsum|ginkgo|cargo (?:\\+\\S+ )?(?:test|nextest)|rspec|cucumber|dotnet (?:test|vstest)',
    ),
  ],
  [
    'lint',
    tools(
      'eslint|oxlint|biome|prettier|stylelint|next lint|deno (?:lint|fmt)|tsc(?: \\S+)* --noEmit',
      'ruff|flake8|pylint|mypy|pyright|black|isort|go (?:vet|fmt)|gofmt|golangci-lint|staticcheck',
      'cargo (?:\\+\\S+ )?(?:clippy|fmt|check)|rustfmt|rubocop|standardrb|checkstyle|ktlint|dotnet format|shellcheck',
    ),
  ],
  [
    'build',
    tools(
      'tsc|esbuild|webpack|rollup|tsup|(?:vite|next|nuxt|astro|ng|bun|docker|go|uv|poetry|gem) build',
      'cargo (?:\\+\\S+ )?build|rustc|javac|dotnet (?:build|publish)|msbuild|cmake',
    ),
  ],
];

/** Programs whose arguments are task names that the project chose. */
const TASK_RUNNERS = /^(?:make|just|task|rake|rails|turbo|nx|mvnw?|gradlew?)$/;

const TASKS: [CommandKind, RegExp][] = [
  ['migration', tasks('migrate|migrations?|flywayMigrate')],
  ['lint', tasks('lint|format|fmt|typecheck|type-check|checkstyle\\w*|spotless\\w*')],
  ['test', tasks('t|tests?|spec|e2e|verify|check|\\w+Test')],
  ['build', tasks('build|compile|package|assemble|bundle')],
];

/** What a statement is for, from its words without a launcher. */
export function kindOf(words: readonly string[], launched: boolean): CommandKind {
  const line = withoutFolder(withoutFolder(words.slice(0, 12).join(' ').slice(0, 500)).replace(RUNNERS, ''));
  const tool = TOOLS.find(([, pattern]) => pattern.test(line));
  if (tool) return tool[0];
  const [program = '', ...args] = line.split(' ');
  const names = TASK_RUNNERS.test(program)
    ? args.filter((arg) => !arg.startsWith('-'))
    : launched
      ? [program]
      : [];
  const task = TASKS.find(([, pattern]) => names.some((name) => pattern.test(name)));
  if (task) return task[0];
  return /^(?:make|mvnw?|gradlew?|build)$/.test(program) ? 'build' : 'other';
}

function withoutFolder(line: string): string {
  return line.replace(/^[^\s=]*\//, '');
}

function tools(...alternatives: string[]): RegExp {
  return new RegExp(`^(?:${alternatives.join('|')})(?:[ @]|$)`);
}

function tasks(alternatives: string): RegExp {
  return new RegExp(`(?:^|[:_-])(?:${alternatives})(?:[:_-]|$)`);
}
