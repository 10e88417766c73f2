// Runs in workerd with two builds of the Worker, as during a deploy, when each part changes over in its own time.
// A part runs the old one if the variable OLD_PARTS, a regular expression, matches "worker" or the object's name.
// The new build is loaded last, so that the globals which both set are its own.
import * as old from "./old/index.js";
import * as current from "./index.js";

const buildFor = (name, env) => (new RegExp(env.OLD_PARTS).test(name) ? old : current);

const either = (type) =>
  class {
    constructor(state, env) {
      if (!state.id.name) throw new Error("The runtime did not give this object's name.");
      this.real = new (buildFor(state.id.name, env)[type])(state, env);
    }
    fetch(request) {
      return this.real.fetch(request);
    }
    alarm(info) {
      return this.real.alarm(info);
    }
  };

export const Shard = either("Shard");
export const Control = either("Control");

export default {
  fetch: (request, env, context) => new (buildFor("worker", env).default)(context, env).fetch(request),
};
