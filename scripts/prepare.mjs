// Builds dist/ for `npm pack` and for an install from git. After `npm ci`, set-up builds it.
if (process.env.npm_command !== 'ci') await import('./build.mjs');
