/** How a project with this lock file installs and tests, and the hosts that installing needs. */
export interface Toolchain {
  lockFile: string;
  install: string;
  test: string;
  hosts: string[];
}

const NPM = ['registry.npmjs.org'];
const PYPI = ['pypi.org', 'files.pythonhosted.org'];
const MAVEN = ['repo.maven.apache.org', 'repo1.maven.org'];

/** The first whose lock file exists is used. */
export const TOOLCHAINS: Toolchain[] = [
  { lockFile: 'pnpm-lock.yaml', install: 'pnpm install --frozen-lockfile', test: 'pnpm test', hosts: NPM },
  {
    lockFile: '.yarnrc.yml',
    install: 'yarn install --immutable',
    test: 'yarn test',
    hosts: ['registry.yarnpkg.com', 'repo.yarnpkg.com', ...NPM],
  },
  {
    lockFile: 'yarn.lock',
    install: 'yarn install --frozen-lockfile',
    test: 'yarn test',
    hosts: ['registry.yarnpkg.com', ...NPM],
  },
  { lockFile: 'bun.lock', install: 'bun install --frozen-lockfile', test: 'bun run test', hosts: NPM },
  { lockFile: 'bun.lockb', install: 'bun install --frozen-lockfile', test: 'bun run test', hosts: NPM },
  { lockFile: 'package-lock.json', install: 'npm ci', test: 'npm test', hosts: NPM },
  { lockFile: 'uv.lock', install: 'uv sync --frozen', test: 'uv run pytest', hosts: PYPI },
  { lockFile: 'poetry.lock', install: 'poetry install', test: 'poetry run pytest', hosts: PYPI },
  {
    lockFile: 'requirements.txt',
    install: 'python3 -m venv ~/venv\n~/venv/bin/pip install -r requirements.txt',
    test: '~/venv/bin/python -m pytest',
    hosts: PYPI,
  },
  {
    lockFile: 'go.mod',
    install: 'go mod download',
    test: 'go test ./...',
    hosts: ['proxy.golang.org', 'sum.golang.org'],
  },
  {
    lockFile: 'Cargo.lock',
    install: 'cargo fetch --locked',
    test: 'cargo test --locked',
    hosts: ['index.crates.io', 'static.crates.io'],
  },
  {
    lockFile: 'Gemfile.lock',
    install: 'bundle install',
    test: 'bundle exec rake',
    hosts: ['rubygems.org', 'index.rubygems.org'],
  },
  {
    lockFile: 'pom.xml',
    install: 'mvn --batch-mode dependency:go-offline',
    test: 'mvn --batch-mode test',
    hosts: MAVEN,
  },
  { lockFile: 'package.json', install: 'npm install', test: 'npm test', hosts: NPM },
];
