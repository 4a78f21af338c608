#!/usr/bin/env node
// Runs this platform's binary, with the TypeScript that was installed beside it as a last resort.
"use strict";

const { spawn } = require("node:child_process");
const path = require("node:path");

/** @returns {string} */
function binary() {
  const name = `recut-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/recut`);
  } catch {
    console.error(
      `recut: the package ${name} isn't installed. Install recut again without --omit=optional, ` +
        "or build it with cargo if this platform has no package.",
    );
    return process.exit(1);
  }
}

const typescript = path.dirname(require.resolve("typescript/package.json"));
const PATH = [process.env.PATH, path.join(typescript, "bin")].filter(Boolean).join(path.delimiter);
const child = spawn(binary(), process.argv.slice(2), {
  stdio: "inherit",
  env: { ...process.env, PATH },
});

/** @type {NodeJS.Signals[]} */
const signals = ["SIGHUP", "SIGINT", "SIGTERM"];
for (const signal of signals) process.on(signal, () => child.kill(signal));
child.on("error", (error) => {
  console.error(`recut: its binary can't start: ${error.message}`);
  process.exit(1);
});
child.on("exit", (status) => process.exit(status ?? 1));
