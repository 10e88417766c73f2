// The dashboard's list of senders is made without the wasm, so it is compared with what the library says.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createVerifier, providers } from "../../dist/index.js";
import { dashboardPresets } from "../../scripts/dashboard-presets.ts";

const presets = dashboardPresets();

test("it has the library's presets, in its order and with their parameters", () => {
  const facts = (name, title, isSecretOptional, parameters) => ({
    name,
    title,
    isSecretOptional: !!isSecretOptional,
    // Only a signer has a use for `keyId`.
    parameters: parameters
      .filter(({ name }) => name !== "keyId")
      .map(({ name, about, needed, list, secret }) => [name, about, needed, !!list, !!secret]),
  });
  const byName = (list) => Object.fromEntries(list.map((preset) => [preset.name, preset]));
  assert.deepEqual(
    byName(presets.map((preset) => facts(preset.name, preset.title, preset.isSecretOptional, preset.parameters))),
    byName(providers.map((info) => facts(info.name, info.title, info.secretOptional, info.parameters))),
  );
  const first = (list) => list.slice(0, 40).map(({ name }) => name);
  assert.deepEqual(first(presets), first(providers));
});

test("a secret is generated only where the preset takes one of that shape, and not where the sender issues it", () => {
  const shapes = { text: "0f".repeat(24), password: `hooksieve:${"0f".repeat(24)}` };
  for (const { name, generated } of presets.filter(({ generated }) => generated)) {
    assert.doesNotThrow(() => createVerifier({ provider: name, secret: shapes[generated] }), name);
  }
  const generatedFor = (name) => presets.find((preset) => preset.name === name).generated;
  assert.deepEqual(["github", "notion", "nylas", "postmark"].map(generatedFor), ["text", "text", "text", "password"]);
  assert.deepEqual(["stripe", "shopify", "discord", "app-store"].filter(generatedFor), []);
});
