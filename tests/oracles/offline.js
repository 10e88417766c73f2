// An SDK that tried the network would only look as if it had refused a request, so each try is recorded too.
import assert from "node:assert/strict";
import { Socket } from "node:net";
import { after } from "node:test";

const tries = [];

function refuse(target) {
  tries.push(target);
  throw new Error("These tests use no network.");
}

// A gateway that a test has started is on loopback.
const [connect, send] = [Socket.prototype.connect, fetch];
Socket.prototype.connect = function (...args) {
  return args.flat()[0].host === "127.0.0.1" ? connect.apply(this, args) : refuse(args[0]);
};
globalThis.fetch = (url, init) => (String(url).startsWith("http://127.0.0.1:") ? send(url, init) : refuse(url));

after(() => assert.deepEqual(tries, []));
