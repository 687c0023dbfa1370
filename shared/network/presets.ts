const MAVEN_CENTRAL = ['repo.maven.apache.org', 'repo1.maven.org'];

/** A release's file is asked of the first, which redirects to one of the others. */
const GITHUB_RELEASES = [
  'github.com',
  'objects.githubusercontent.com',
  'release-assets.githubusercontent.com',
];

/** The hosts that `preset:<name>` stands for in `runner.allowHosts`. */
export const PRESETS = {
  npm: ['registry.npmjs.org'],
  yarn: ['registry.yarnpkg.com', 'repo.yarnpkg.com', 'registry.npmjs.org'],
  pypi: ['pypi.org', 'files.pythonhosted.org'],
  // The module proxy redirects to its storage for large modules and for toolchains.
  go: ['proxy.golang.org', 'sum.golang.org', 'storage.googleapis.com'],
  cargo: ['index.crates.io', 'static.crates.io'],
  rubygems: ['rubygems.org', 'index.rubygems.org'],
  maven: MAVEN_CENTRAL,
  gradle: [
    ...MAVEN_CENTRAL,
    'plugins.gradle.org',
    'plugins-artifacts.gradle.org',
    // The wrapper asks the first for Gradle itself, and is redirected.
    'services.gradle.org',
    'downloads.gradle.org',
    ...GITHUB_RELEASES,
  ],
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
    // A Java version that names no vendor is an OpenJDK build.
    'download.java.net',
    // Maven.
    'archive.apache.org',
    // Python, Temurin and most other tools are releases on GitHub.
    'api.github.com',
    // mise checks their attestations against this root of trust.
    'tuf-repo-cdn.sigstore.dev',
    ...GITHUB_RELEASES,
  ],
} satisfies Record<string, string[]>;
