// Telling a gateway of an earlier release from a request that is wrong.
import { CliError, EXIT } from "../command.ts";

/** A missing route has the same code as a missing event, so only the words tell. */
export function lacksRoute(error: unknown): boolean {
  return error instanceof CliError && error.code === "not_found" && error.message === "There is no such route.";
}

/** For `catch`: says what the gateway is too old for, if that is the cause. */
export function explainAge(feature: string): (error: unknown) => never {
  return (error) => {
    throw lacksRoute(error) ? tooOld(feature) : error;
  };
}

export function tooOld(feature: string): CliError {
  const message = `This gateway is too old for ${feature}. Update its hooksieve package, and deploy it.`;
  return new CliError(message, EXIT.usage, "gateway_too_old");
}
