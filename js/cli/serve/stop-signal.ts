// What tells a gateway to stop: a signal, or the end of the npx that started it.
import { readFileSync } from "node:fs";

const POLL_MS = 200;

/** What npm says that it runs, if that is this command alone, in the foreground. */
const OWN_SCRIPT = /^"?hooksieve"?( [^&;|]*)?$/;

/** Repeats are ignored, since under npx one Ctrl-C can arrive twice: from the terminal, and from npm. */
export function stopSignal(): Promise<"stop"> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => resolve("stop"));
  });
}

/** npm passes a signal to the `sh -c` in between. Debian's dies of it, and would leave this process behind. */
export function stopWithNpm(): void {
  if (!OWN_SCRIPT.test(process.env.npm_lifecycle_script ?? "")) return;
  const first = launchers();
  const watch = setInterval(() => {
    if (launchers() === first) return;
    clearInterval(watch);
    process.kill(process.pid, "SIGTERM");
  }, POLL_MS).unref();
}

/** The id of the parent and, if that is npm's shell, of npm. Each changes when its process ends. */
function launchers(): string {
  const parent = process.ppid;
  try {
    const read = (file: string) => readFileSync(`/proc/${parent}/${file}`, "utf8");
    const isShell = read("cmdline").split("\0")[1] === "-c";
    return isShell ? `${parent} ${/^PPid:.*/m.exec(read("status"))}` : `${parent}`;
  } catch {
    // macOS has no /proc, and its shell does not stay in between.
    return `${parent}`;
  }
}
