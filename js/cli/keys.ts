import { generateKeyPairSync, randomBytes, type KeyObject } from "node:crypto";
import type { ProviderInfo } from "hooksieve";
import { certificateChain } from "./certificate-chain.ts";

export interface Keys {
  /** What signs: the shared secret, or the private key. */
  secret: string;
  /** What verifies, where that differs. */
  publicKey?: string;
}

type Kind = ProviderInfo["key"];

/** Each from 32 bytes. */
const SHARED = {
  text: (bytes: Buffer) => bytes.toString("hex"),
  hex: (bytes: Buffer) => bytes.toString("hex").toUpperCase(),
  base64: (bytes: Buffer) => bytes.toString("base64"),
  whsec: (bytes: Buffer) => `whsec_${bytes.toString("base64")}`,
  basic: (bytes: Buffer) => `webhooks:${bytes.toString("hex", 0, 24)}`,
};

type SharedKind = keyof typeof SHARED;
type PairKind = Exclude<Kind, SharedKind>;

const PAIRS: Record<PairKind, () => Keys> = {
  "ed25519-hex": () => ed25519("hex"),
  "ed25519-base64": () => ed25519("base64"),
  "ecdsa-p256": () => pem(generateKeyPairSync("ec", { namedCurve: "P-256" })),
  "ecdsa-p384": () => pem(generateKeyPairSync("ec", { namedCurve: "P-384" })),
  "ecdsa-p521": () => pem(generateKeyPairSync("ec", { namedCurve: "P-521" })),
  "certificate-chain": certificateChain,
  rsa: () => pem(generateKeyPairSync("rsa", { modulusLength: 2048 })),
};

export function generateKeys(kind: Kind): Keys {
  return isKeyPair(kind) ? PAIRS[kind]() : { secret: sharedSecret(kind, randomBytes(32)) };
}

export function sharedSecret(kind: SharedKind, bytes: Buffer): string {
  return SHARED[kind](bytes);
}

export function isKeyPair(kind: Kind): kind is PairKind {
  return kind in PAIRS;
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
