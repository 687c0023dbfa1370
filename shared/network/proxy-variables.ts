import type { HostRule } from './allow-list.ts';

const LOOPBACK_HOSTS = ['localhost', '127.0.0.1', '[::1]'];

/**
 * Points a sandbox's programs at its gateway. Few of them take a port in `NO_PROXY`, so a spelling of
 * loopback that is listed leads to the runner's host as a whole, and the others stay in the sandbox.
 */
export function proxyVariables(gatewayUrl: string, rules: readonly HostRule[]): Record<string, string> {
  const direct = LOOPBACK_HOSTS.filter((host) => !rules.some((rule) => rule.host === host))
    .map((host) => host.replace(/[[\]]/g, ''))
    .join(',');
  return {
    HTTP_PROXY: gatewayUrl,
    http_proxy: gatewayUrl,
    HTTPS_PROXY: gatewayUrl,
    https_proxy: gatewayUrl,
    NO_PROXY: direct,
    no_proxy: direct,
    // Yarn 2 and later read only their own.
    YARN_HTTP_PROXY: gatewayUrl,
    YARN_HTTPS_PROXY: gatewayUrl,
  };
}
