/** What no bundle needs of the packages that it holds. */
export const LEFT_OUT = [
  // Zod's translations are most of its size, and it loads English apart from them.
  without(/\/locales\/index\.js$/),
  // Most of dockerode's load time goes to what only BuildKit and engines behind SSH need.
  without(/^(@grpc\/.*|protobufjs|ssh2)$/),
  // Most of secretlint's rules is a library for PKCS #12 files, which they load only when they are given a file's path.
  without(/^\.\/index-BDnqZat0\.js$/),
];

/**
 * Leaves the modules empty whose import path matches.
 * @param {RegExp} filter
 * @returns {import('esbuild').Plugin}
 */
export function without(filter) {
  return {
    name: 'without',
    setup(bundler) {
      bundler.onResolve({ filter }, ({ path }) => ({ path, namespace: 'empty' }));
      bundler.onLoad({ filter: /./, namespace: 'empty' }, () => ({ contents: '' }));
    },
  };
}
