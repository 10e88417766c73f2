// Runs in workerd as main.js when a test names no wrapper.
export { default, Control, Shard } from "./index.js";
