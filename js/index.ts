export { answersFor } from "./answers.ts";
export { type ErrorCode, WebhookError } from "./error.ts";
export { providers } from "./providers.ts";
export { sign } from "./sign.ts";
export type * from "./types.ts";
export { createVerifier } from "./verifier.ts";
export { verify } from "./verify.ts";
