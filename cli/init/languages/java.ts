import type { Project } from '../project.ts';
import { unlessPresent } from '../scripts.ts';
import { hostsIn, REPORT, type Suite, type Toolchain } from '../toolchain.ts';

const GRADLE_FILES = ['settings.gradle.kts', 'settings.gradle', 'build.gradle.kts', 'build.gradle'];
const LONG_TERM_VERSIONS = [17, 21, 25];
const SOURCES = /\.(java|kt|groovy|scala)$/;
const TEST_GLOB = '**/src/*{test,Test}/**/*.{java,kt,groovy,scala}';
const REBUILT = ['**/*.{java,kt,groovy,scala}', '**/src/*/resources/**'];
const WARM_UP =
  '# Fetches all that the tests need, with a filter that matches none. Code that does not compile is for the agent to fix.';

/** Surefire fetches its provider only once it has found a test class, so the filter is on the method. */
const NO_MAVEN_TEST = "-Dtest='*#noSuchTest' -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false";

const CLASSES = "basename -a {files} | sed 's/\\..*//'";
const MAVEN_CLASSES = `-Dtest="$(${CLASSES} | paste -sd, -)" -Dsurefire.failIfNoSpecifiedTests=false`;
/** Gradle fails in each subproject that has none of them. */
const GRADLE_CLASSES = `$(${CLASSES} | sed 's/^/--tests /')`;

export function java(project: Project): Toolchain | undefined {
  const prefersGradle = project.has('gradlew') && !project.has('mvnw');
  return prefersGradle ? (gradle(project) ?? maven(project)) : (maven(project) ?? gradle(project));
}

function maven(project: Project): Toolchain | undefined {
  if (!project.has('pom.xml')) return undefined;
  const pom = project.text('pom.xml').replace(/<!--.*?-->/gs, '');
  const wrapper = project.has('mvnw') ? project.text('.mvn/wrapper/maven-wrapper.properties') : '';
  // Apache's projects check every file for a licence header, which the starter files lack.
  const flags = /apache-rat|<parent>\s*<groupId>org\.apache\b/.test(pom) ? ' -Drat.skip' : '';
  const mvn = `${wrapper ? project.script('mvnw') : 'mvn'} --batch-mode --no-transfer-progress${flags}`;
  // A module may need another's jar, which the phase `test` does not make.
  const test = pom.includes('<module>') ? `${mvn} -Dmaven.javadoc.skip package` : `${mvn} test`;
  const warmUp = `${test} --fail-never ${NO_MAVEN_TEST}`;
  const wrapperJar = wrapper ? ['/.mvn/wrapper/*.jar'] : [];
  const repositories = pom.match(/<(repositories|pluginRepositories)>.*?<\/\1>/gs)?.join('\n') ?? '';
  // Profiles are skipped, since their settings apply only to some versions of Java.
  const settings = pom.replace(/<profiles>.*<\/profiles>/s, '');
  const version = /<(?:maven\.compiler\.(?:release|source)|java\.version|release)>(\d+)</.exec(settings)?.[1];
  return {
    file: 'pom.xml',
    programs: wrapper ? ['java'] : ['java', 'mvn'],
    install: [
      obtainJdk(Number(version ?? 0)),
      ...(wrapper ? [] : ['command -v mvn > /dev/null || install_maven']),
      "ignore $(git ls-files --full-name '*pom.xml' | sed 's|^|/|; s|[^/]*$|target/|')",
      `${mvn} --version`,
      WARM_UP,
      ...(wrapper ? [warmUp] : withNewerMaven(warmUp)),
      '# Maven would not try a failed download again.',
      `find "$HOME/.m2" -name '*.lastUpdated' -delete 2> /dev/null || true`,
    ],
    kept: wrapperJar,
    rebuild: [],
    rebuilt: REBUILT,
    leftovers: ['dependency-reduced-pom.xml', '.flattened-pom.xml', ...wrapperJar],
    test,
    // Maven would skip each module that depends on one with a failing test.
    suites: [
      gathering(
        `${test} --fail-at-end -Dmaven.test.failure.ignore`,
        '*/surefire-reports/TEST-*.xml',
        MAVEN_CLASSES,
      ),
    ],
    testsInCi: /\bmvnw? .*\b(test|verify|package|install)\b/,
    hasTests: project.hasAny(/(^|\/)src\/test\//),
    proofs: [{ glob: TEST_GLOB, command: test }],
    sources: SOURCES,
    presets: ['maven', 'mise'],
    hosts: [...wrapperHosts(wrapper), ...hostsIn(repositories, /<url>/)],
  };
}

/** A distribution's Maven is often older than a project's parent allows, which only Maven can tell. */
function withNewerMaven(command: string): string[] {
  return [
    `warm_up() { ${command}; }`,
    'warm_up | tee "$HOME/maven.log"',
    `if grep -qE 'RequireMavenVersion failed|requires Maven version' "$HOME/maven.log"; then`,
    '  install_maven',
    '  warm_up',
    'fi',
  ];
}

function gradle(project: Project): Toolchain | undefined {
  const file = project.find(...GRADLE_FILES);
  if (file === undefined) return undefined;
  const hasWrapper = project.has('gradlew') && project.has('gradle/wrapper/gradle-wrapper.jar');
  const program = hasWrapper ? project.script('gradlew') : 'gradle';
  const scripts = project.files
    .filter((path) => /\.gradle(\.kts)?$/.test(path))
    .map((path) => project.text(path))
    .join('\n');
  const version = /(?:JavaLanguageVersion\.of\(|jvmToolchain\(|JavaVersion\.VERSION_)(\d+)/.exec(
    scripts,
  )?.[1];
  // Subprojects with no build script of their own get a `build/` folder too, which the `ignore` line misses.
  const projects = project.files.flatMap((path) => /^(.+\/)src\/(main|test)\//.exec(path)?.[1] ?? []);
  const bare = [...new Set(projects)].filter(
    (folder) => !project.has(...GRADLE_FILES.map((name) => folder + name)),
  );
  return {
    file,
    programs: hasWrapper ? ['java'] : ['java', 'gradle'],
    install: [
      obtainJdk(Number(version ?? 0)),
      ...(hasWrapper ? [] : [unlessPresent('command -v gradle', 'gradle@latest')]),
      "ignore $(git ls-files --full-name '*.gradle' '*.gradle.kts' | grep -E '(build|settings)\\.' | sed 's|^|/|; s|[^/]*$|build/|')",
      `${program} --version`,
      WARM_UP,
      `${program} --no-daemon --continue test --tests NoSuchTest || true`,
    ],
    // A task that does not declare all its inputs would count as up to date on a branch that changes one.
    kept: [],
    rebuild: [],
    rebuilt: REBUILT,
    leftovers: ['.gradle/', '.kotlin/', ...bare.map((folder) => `/${folder}build/`)],
    test: `${program} test`,
    suites: [
      gathering(
        `${program} test --continue`,
        '*/test-results/*/TEST-*.xml',
        projects.length > 0 ? undefined : GRADLE_CLASSES,
      ),
    ],
    testsInCi: /\bgradlew? .*\b(test|check|build)\b/,
    hasTests: project.hasAny(/(^|\/)src\/\w*[tT]est\//),
    // Gradle would skip tests that have passed before, and they would write no proof.
    proofs: [{ glob: TEST_GLOB, command: `${program} --no-build-cache cleanTest test` }],
    sources: SOURCES,
    presets: ['gradle', 'mise'],
    hosts: [
      ...wrapperHosts(project.text('gradle/wrapper/gradle-wrapper.properties')),
      ...hostsIn(scripts.match(/\bmaven\s*[({][^}]*/g)?.join('\n') ?? '', /url|maven\s*\(/i),
      ...(/\bgoogle\s*[({]/.test(scripts) ? ['dl.google.com'] : []),
    ],
  };
}

/** Each module writes reports into its own folder. Any that is there beforehand is not this run's. */
function gathering(test: string, reports: string, filter: string | undefined): Suite {
  const run = (line: string): string[] => [
    `find . -path '${reports}' -delete`,
    line,
    'status=$?',
    `find . -path '${reports}' -exec cat {} + > "${REPORT}"`,
    `[ $status = 0 ] && ! grep -qE '<testsuite .* (failures|errors)="[1-9]' "${REPORT}"`,
  ];
  return { name: 'java', command: run(test), ...(filter && { select: run(`${test} ${filter}`) }) };
}

/** The line that installs a JDK for `version`, unless the present one supports it. Any JDK is taken to support 8. */
function obtainJdk(version: number): string {
  const jdk = LONG_TERM_VERSIONS.find((one) => one >= version) ?? version;
  return unlessPresent(`javac ${version > 8 ? `--release ${version} ` : ''}-version`, `java@temurin-${jdk}`);
}

function wrapperHosts(properties: string): string[] {
  return hostsIn(properties.replaceAll('\\:', ':'), /^(distribution|wrapper)Url/);
}
