/** The `/etc/hosts` of a sandbox that has only a loopback. */
export const HOSTS_FILE = '127.0.0.1 localhost sandbox\n::1 localhost\n';
