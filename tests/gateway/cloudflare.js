// Runs in workerd around the built Worker, to stand in for what Cloudflare does and the local runtime does not.
// A request's `x-platform` header chooses: a missing binding, a spent quota, or the public name it was sent to.
import Gateway, { Control as RealControl, Shard as RealShard } from "./index.js";

const calls = new Set();

/** Notes each object's jurisdiction and hint, and makes the jurisdiction part of its id. */
function namespace(real, error, jurisdiction = "anywhere") {
  return {
    jurisdiction: (name) => namespace(real, error, name),
    getByName(name, options) {
      calls.add(`${jurisdiction} ${options?.locationHint ?? "unhinted"}`);
      if (error) return { fetch: () => Promise.reject(new Error(error)) };
      return real.getByName(jurisdiction === "anywhere" ? name : `${jurisdiction}:${name}`);
    },
  };
}

const withPlatform = (env, { without, error } = {}) => ({
  ...env,
  SHARDS: namespace(env.SHARDS, error),
  CONTROL: namespace(env.CONTROL, error),
  ...(without && { [without]: undefined }),
});

const onPlatform = (Real) =>
  class {
    constructor(state, env) {
      this.real = new Real(state, withPlatform(env));
    }
    fetch(request) {
      return this.real.fetch(request);
    }
    alarm(info) {
      return this.real.alarm(info);
    }
  };

export const Shard = onPlatform(RealShard);
export const Control = onPlatform(RealControl);

export default {
  fetch(request, env, context) {
    const url = new URL(request.url);
    if (url.pathname === "/calls") return Response.json([...calls]);
    const platform = JSON.parse(request.headers.get("x-platform") ?? "{}");
    const sent = platform.origin ? new Request(platform.origin + url.pathname, request) : request;
    return new Gateway(context, withPlatform(env, platform)).fetch(sent);
  },
};
