import { generateKeyPairSync, randomBytes, type KeyObject } from "node:crypto";
import type { ProviderInfo } from "hooksieve";
import { certificateChain } from "./certificate-chain.ts";

export interface Keys {
  /** What signs: the shared secret, or the private key. */
  secret: string;
  /** What verifies, where that differs. */
  publicKey?: string;
}

const GENERATORS: Record<ProviderInfo["key"], () => Keys> = {
  text: () => ({ secret: randomBytes(32).toString("hex") }),
  hex: () => ({ secret: randomBytes(32).toString("hex").toUpperCase() }),
  base64: () => ({ secret: randomBytes(32).toString("base64") }),
  whsec: () => ({ secret: `whsec_${randomBytes(32).toString("base64")}` }),
  basic: () => ({ secret: `webhooks:${randomBytes(24).toString("hex")}` }),
  "ed25519-hex": () => ed25519("hex"),
  "ed25519-base64": () => ed25519("base64"),
  "ecdsa-p256": () => pem(generateKeyPairSync("ec", { namedCurve: "P-256" })),
  "ecdsa-p384": () => pem(generateKeyPairSync("ec", { namedCurve: "P-384" })),
  "ecdsa-p521": () => pem(generateKeyPairSync("ec", { namedCurve: "P-521" })),
  "certificate-chain": certificateChain,
  rsa: () => pem(generateKeyPairSync("rsa", { modulusLength: 2048 })),
};

export function generateKeys(kind: ProviderInfo["key"]): Keys {
  return GENERATORS[kind]();
}

export function isKeyPair(kind: ProviderInfo["key"]): boolean {
  return !["text", "hex", "base64", "whsec", "basic"].includes(kind);
}

function ed25519(encoding: BufferEncoding): Keys {
  const { d, x } = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
  const encode = (part = "") => Buffer.from(part, "base64url").toString(encoding);
  return { secret: encode(d), publicKey: encode(x) };
}

function pem({ privateKey, publicKey }: { privateKey: KeyObject; publicKey: KeyObject }): Keys {
  return {
    secret: String(privateKey.export({ type: "pkcs8", format: "pem" })).trim(),
    publicKey: String(publicKey.export({ type: "spki", format: "pem" })).trim(),
  };
}
