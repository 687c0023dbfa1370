import { PRESETS } from '../../shared/network/presets.ts';

/** How a project with this lock file installs and tests, and the hosts that installing needs. */
export interface Toolchain {
  lockFile: string;
  install: string;
  test: string;
  hosts: string[];
}

/** The first whose lock file exists is used. */
export const TOOLCHAINS: Toolchain[] = [
  {
    lockFile: 'pnpm-lock.yaml',
    install: 'pnpm install --frozen-lockfile',
    test: 'pnpm test',
    hosts: PRESETS.npm,
  },
  {
    lockFile: '.yarnrc.yml',
    install: 'yarn install --immutable',
    test: 'yarn test',
    hosts: PRESETS.yarn,
  },
  {
    lockFile: 'yarn.lock',
    install: 'yarn install --frozen-lockfile',
    test: 'yarn test',
    hosts: PRESETS.yarn,
  },
  {
    lockFile: 'bun.lock',
    install: 'bun install --frozen-lockfile',
    test: 'bun run test',
    hosts: PRESETS.npm,
  },
  {
    lockFile: 'bun.lockb',
    install: 'bun install --frozen-lockfile',
    test: 'bun run test',
    hosts: PRESETS.npm,
  },
  { lockFile: 'package-lock.json', install: 'npm ci', test: 'npm test', hosts: PRESETS.npm },
  { lockFile: 'uv.lock', install: 'uv sync --frozen', test: 'uv run pytest', hosts: PRESETS.pypi },
  { lockFile: 'poetry.lock', install: 'poetry install', test: 'poetry run pytest', hosts: PRESETS.pypi },
  {
    lockFile: 'requirements.txt',
    install: 'python3 -m venv ~/venv\n~/venv/bin/pip install -r requirements.txt',
    test: '~/venv/bin/python -m pytest',
    hosts: PRESETS.pypi,
  },
  {
    lockFile: 'go.mod',
    install: 'go mod download',
    test: 'go test ./...',
    hosts: PRESETS.go,
  },
  {
    lockFile: 'Cargo.lock',
    install: 'cargo fetch --locked',
    test: 'cargo test --locked',
    hosts: PRESETS.cargo,
  },
  {
    lockFile: 'Gemfile.lock',
    install: 'bundle install',
    test: 'bundle exec rake',
    hosts: PRESETS.rubygems,
  },
  {
    lockFile: 'pom.xml',
    install: 'mvn --batch-mode dependency:go-offline',
    test: 'mvn --batch-mode test',
    hosts: PRESETS.maven,
  },
  { lockFile: 'package.json', install: 'npm install', test: 'npm test', hosts: PRESETS.npm },
];
