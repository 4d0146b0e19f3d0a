// Child processes that never outlive the test run.
import { spawn } from "node:child_process";
import { basename } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

const OUTPUT_KEPT = 256 * 1024;

/** Starts a program that runs until it is stopped. `options` are those of `spawn`. */
export function startProcess(path, args, options = {}) {
  const child = spawn(path, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
  let output = "";
  let running = true;
  const record = (text) => (output = (output + text).slice(-OUTPUT_KEPT));
  child.stdout?.setEncoding("utf8").on("data", record);
  child.stderr?.setEncoding("utf8").on("data", record);
  child.on("error", (error) => record(error.message));
  const exited = new Promise((resolve) => {
    child.on("close", (code, signal) => {
      running = false;
      resolve({ code, signal });
    });
  });
  if (child.pid !== undefined) guard(child);

  return {
    child,
    /** Resolves to `{ code, signal }`. */
    exited,
    /** The latest of stdout and stderr together. */
    output: () => output,

    /** Retries `check` until it stops throwing. Fails with the program's output, at once if it exits. */
    async until(check, timeoutMs = 60_000) {
      const deadline = Date.now() + timeoutMs;
      for (;;) {
        try {
          return await check();
        } catch (error) {
          if (!running || Date.now() > deadline) {
            const fate = running ? `is not ready after ${timeoutMs} ms` : "exited";
            throw new Error(`${basename(path)} ${fate}:\n${output.slice(-4000)}`, { cause: error });
          }
        }
        await delay(50);
      }
    },

    stop(signal = "SIGKILL") {
      for (const handle of running ? [child, child.stdout, child.stderr] : []) handle?.ref();
      child.kill(signal);
      return exited;
    },
  };
}

/**
 * No exit handler runs when the test run is itself killed, but its pipes do close. So a shell waits on
 * one, and kills the child unless it is first told that the child has gone.
 */
function guard(child) {
  const shell = spawn("/bin/sh", ["-c", 'read -r gone || kill -9 "$0"', String(child.pid)], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  child.on("exit", () => shell.stdin.end("gone\n"));
  // A child that a failed test left behind must not keep the run from ending.
  for (const handle of [shell, shell.stdin, child, child.stdout, child.stderr]) handle?.unref();
}
