/** The hosts that `preset:<name>` stands for in `runner.allowHosts`. */
export const PRESETS = {
  npm: ['registry.npmjs.org'],
  yarn: ['registry.yarnpkg.com', 'repo.yarnpkg.com', 'registry.npmjs.org'],
  pypi: ['pypi.org', 'files.pythonhosted.org'],
  go: ['proxy.golang.org', 'sum.golang.org'],
  cargo: ['index.crates.io', 'static.crates.io'],
  rubygems: ['rubygems.org', 'index.rubygems.org'],
  maven: ['repo.maven.apache.org', 'repo1.maven.org'],
  nuget: ['api.nuget.org'],
  mise: [
    'mise.jdx.dev',
    'mise-versions.jdx.dev',
    'mise-java.jdx.dev',
    'nodejs.org',
    'dl.google.com',
    'sh.rustup.rs',
    'static.rust-lang.org',
    'cache.ruby-lang.org',
    // Python, Java and most other tools are releases on GitHub.
    'github.com',
    'api.github.com',
    'objects.githubusercontent.com',
    'release-assets.githubusercontent.com',
  ],
} satisfies Record<string, string[]>;
