import { describe, expect, test } from 'vitest';
import { answering, useMirror } from '../support/toolchains/mirror.ts';
import { archive, digest } from '../support/toolchains/packages.ts';
import { condaPrefix, toolchain } from '../support/toolchains/programs.ts';
import { Starter } from '../support/toolchains/starter.ts';

const manifest = (name: string) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
const crate = archive('tgz', {
  'greeting-1.0.0/Cargo.toml': manifest('greeting'),
  'greeting-1.0.0/src/lib.rs': 'pub const WORD: &str = "Hello";',
});
const entry = { name: 'greeting', vers: '1.0.0', deps: [], features: {}, cksum: digest('sha256', crate) };
const mirror = useMirror(
  answering({
    'index.crates.io/config.json': { json: { dl: 'https://static.crates.io/crates' } },
    'index.crates.io/gr/ee/greeting': { json: entry },
    'static.crates.io/crates/greeting/1.0.0/download': crate,
  }),
);
const path = toolchain('cargo', 'rust=1.90');
const nextest = path && condaPrefix('cargo-nextest');

const NEW_TEST = {
  name: 'waves',
  files: { 'src/lib.rs': 'pub fn wave() {}\n', 'tests/wave.rs': '#[test]\nfn waves() { app::wave() }\n' },
};

describe.skipIf(!path)('Cargo', () => {
  test("a workspace passes without and with a lock file, and a member's broken test is flagged", async () => {
    const files = {
      'Cargo.toml': `${manifest('app')}[workspace]\nmembers = ["words"]\n[[test]]\nname = "own"\nharness = false\n`,
      'src/lib.rs': '',
      'tests/own.rs': 'fn main() { assert_eq!(std::env::args().count(), 1); }\n',
      'words/Cargo.toml': `${manifest('words')}[dependencies]\ngreeting = "1"\n`,
      'words/src/lib.rs': `pub fn text() -> String { format!("{}, world", greeting::WORD) }
        #[test] fn greets() { assert_eq!(text(), concat!("Hello, w", "orld")); } // AC-1`,
    };
    const starter = await Starter.create(await mirror(), files, {
      testFile: 'words/src/lib.rs',
      path,
      newTest: NEW_TEST,
    });
    await starter.passes('git add --force Cargo.lock');
    await starter.mergeAndInit();
    expect(starter.file('.outerlayer/prepare.yaml')).toContain('cargo fetch --locked');
    await starter.passes();
    const printed = await starter.flagsOffline('sed -i s/world/moon/ words/src/lib.rs');
    expect(printed).toMatch(/Compiling words.*Hello, moon/s);
    expect(printed).not.toContain('Compiling greeting');
  });

  test.skipIf(!nextest)(
    "a project with nextest's settings gets its report from the host's nextest",
    async () => {
      const files = {
        'Cargo.toml': manifest('app'),
        '.config/nextest.toml': '',
        'src/lib.rs': '',
        'tests/greet.rs': '#[test]\nfn greets() {} // AC-1\n',
      };
      const options = { testFile: 'tests/greet.rs', path: [...path!, ...nextest!], newTest: NEW_TEST };
      expect(await (await Starter.create(await mirror(), files, options)).passes()).toContain('Nextest run');
    },
  );
});
