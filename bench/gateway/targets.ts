// Shows a measured figure beside the one that the gateway aims for.
import { markdownTable } from "../markdown.ts";

export interface Target {
  name: string;
  measured: string;
  target: string;
  isMet: boolean;
}

export function targetTable(targets: Target[]): string {
  const rows = targets.map(({ name, measured, target, isMet }) => [name, measured, target, isMet ? "met" : "missed"]);
  return markdownTable(["Aim", "Measured", "Target", "Outcome"], rows);
}
