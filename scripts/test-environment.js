// What tests may see of the user's environment. It is a list of what stays, since any library may read any variable.

const KEPT = [
  // Where programs, their libraries and their files are.
  /^(PATH|HOME|USER|LOGNAME|TMPDIR|CI|(XDG|LD|DYLD|NIX|FONTCONFIG)_\w+)$/,
  // How installers reach their registries.
  /^(NPM|COREPACK|CONDA|MAMBA|CARGO|RUSTUP|PIP)_\w+$|^CONDARC$/i,
  /^(NODE_EXTRA_CA_CERTS|NODE_AUTH_TOKEN|SSL_CERT_(FILE|DIR)|(CURL|REQUESTS)_CA_BUNDLE|(HTTPS?|ALL)_PROXY)$/i,
  // The tests' own options.
  /^(HOOKSIEVE_TEST_\w+|CHROMIUM|UPDATE_API)$/,
];

/** @param {NodeJS.ProcessEnv} [user] @returns {NodeJS.ProcessEnv} */
export function testEnvironment(user = process.env) {
  const direct = new Set(["127.0.0.1", "localhost", "::1", ...(user.no_proxy ?? user.NO_PROXY ?? "").split(",")]);
  const noProxy = [...direct].filter(Boolean).join(",");
  return {
    ...Object.fromEntries(Object.entries(user).filter(([name]) => KEPT.some((kept) => kept.test(name)))),
    NO_PROXY: noProxy,
    no_proxy: noProxy,
    TZ: "UTC",
    LC_ALL: "C",
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_SEND_ERROR_REPORTS: "false",
    WRANGLER_HIDE_BANNER: "true",
    CLOUDFLARE_CF_FETCH_ENABLED: "false",
  };
}
