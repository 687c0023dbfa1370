#!/usr/bin/env bash
# Installs the Debian packages that tests need and this machine lacks. `npm test` installs none, and skips
# the tests that need one. It uses sudo unless it is run as root.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin:/sbin

missing=()
# need <package> <a command that succeeds when the machine has what the package provides>
need() { "${@:2}" >/dev/null 2>&1 || missing+=("$1"); }
has() { command -v "$1"; }

# Set-up takes bubblewrap from conda-forge where it can.
need bubblewrap eval 'has bwrap || has micromamba'
need util-linux has setpriv
need coreutils has cp

need docker.io has dockerd
need docker-registry has docker-registry
need podman has podman
need catatonit has catatonit

need qemu-system-x86 has qemu-system-x86_64
need squashfs-tools has sqfstar
need e2fsprogs has mke2fs
need busybox-static test -e /var/lib/dpkg/info/busybox-static.list
need linux-image-cloud-amd64 compgen -G '/boot/vmlinuz-*-cloud-*'

need postgresql compgen -G '/usr/lib/postgresql/*/bin/initdb'
need pgbouncer has pgbouncer
need chromium has chromium
need firefox-esr has firefox-esr
need git-lfs has git-lfs
need openssl has openssl
need curl has curl
need jq has jq
need tinyproxy-bin has tinyproxy

# For `npm run test:toolchains`.
need default-jdk-headless has javac
need maven has mvn
need python3-venv python3 -c 'import ensurepip'
need gcc has gcc
need g++ has g++
need make has make
need cmake has cmake
need zip has zip

# For `npm run bench`.
[[ ${1-} != --bench ]] || need linux-perf has perf

apt_get() {
  local command=(env DEBIAN_FRONTEND=noninteractive flock /var/lib/apt apt-get -qq "$@")
  if ((EUID == 0)); then "${command[@]}"; else sudo "${command[@]}"; fi
}

if ((${#missing[@]} > 0)); then
  echo "Installing ${missing[*]}…" >&2
  apt_get update
  apt_get install -y --no-install-recommends "${missing[@]}" >/dev/null
fi

# Another source, such as NodeSource, may offer a newer Node. Debian's own versions say "dfsg".
debian_node_version() { apt-cache madison nodejs | awk '/dfsg/ && !seen++ { print $3 }'; }

# The libraries and built-in modules that Debian packages apart from Node. The machine has the rest.
node_parts() {
  apt-cache depends "$@" | awk '$1 == "Depends:" { print $2 }' |
    grep -E '^(libnode[0-9]+|libuv1|libc-?ares|libicu|libnghttp2|libbrotli|libada|libsimd|libllhttp|node-)'
}

# Debian's Node is only unpacked, since installing it would replace the machine's.
if [[ ! -d .tools/debian-node ]]; then
  echo "Unpacking Debian's Node…" >&2
  [[ -n $(debian_node_version) ]] || apt_get update
  node=nodejs=$(debian_node_version)
  library=$(node_parts "$node" | grep ^libnode)
  mapfile -t parts < <(node_parts "$node" "$library" | sort -u)
  draft=.tools/debian-node.draft
  rm -rf $draft
  mkdir -p $draft
  (cd $draft && apt-get -qq download "$node" "${parts[@]}")
  for archive in "$draft"/*.deb; do dpkg-deb --extract "$archive" $draft; done
  rm $draft/*.deb
  mv $draft .tools/debian-node
fi

# promtool is only unpacked too, since its package in Debian 12 would start a Prometheus server.
if ! has promtool >/dev/null && [[ ! -x .tools/promtool/bin/promtool ]]; then
  echo "Unpacking promtool…" >&2
  package=$(apt-cache pkgnames promtool | grep -x promtool || echo prometheus)
  mkdir -p .tools/promtool/bin
  (
    cd .tools/promtool
    apt-get -qq download "$package"
    dpkg-deb --fsys-tarfile ./*.deb | tar -x -C bin --strip-components=3 ./usr/bin/promtool
    rm ./*.deb
  )
fi
