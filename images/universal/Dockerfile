# The image of a repository that names none. It adds only what its base lacks.
# The base needs Node and npm, and apt-get unless it has git and mise.
ARG BASE=node:22-bookworm
FROM ${BASE}

ARG MISE_VERSION=2026.4.3
USER root

RUN if ! command -v git || { ! command -v mise && ! command -v curl; }; then \
      apt-get update \
      && apt-get install --yes --no-install-recommends ca-certificates curl git \
      && rm -rf /var/lib/apt/lists/*; \
    fi

# Only a repository that uses Git LFS needs it, and that one is told when it is missing.
RUN if ! command -v git-lfs && command -v apt-get; then \
      { apt-get update && apt-get install --yes --no-install-recommends git-lfs; } || echo 'Going without git-lfs'; \
      rm -rf /var/lib/apt/lists/*; \
    fi

RUN if ! command -v mise; then \
      curl --fail --silent --show-error --location --output /tmp/install-mise https://mise.run \
      && MISE_VERSION="v${MISE_VERSION}" MISE_INSTALL_PATH=/usr/local/bin/mise sh /tmp/install-mise \
      && rm /tmp/install-mise; \
    fi

RUN git --version && node --version && mise --help >/dev/null
