// Runs the binary that npm installed for this system, as if it had been started directly.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const windows = process.platform === "win32";

/**
 * Ends with the binary's own code for an error, since 1 would read as a verdict.
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  fs.writeSync(2, `coagent8: ${message}\n`);
  process.exit(3);
}

/** @returns {string} */
function findBinary() {
  /** @type {{version: string, optionalDependencies: Record<string, string>}} */
  const own = JSON.parse(fs.readFileSync(path.join(__dirname, "package.json"), "utf8"));
  const system = `${process.platform}-${process.arch}`;
  const name = `coagent8-${system}`;
  if (!(name in own.optionalDependencies)) {
    const systems = Object.keys(own.optionalDependencies).map((each) => each.slice("coagent8-".length));
    fail(`There is no build for ${system}. There are builds for ${systems.join(", ")}.`);
  }
  try {
    return require.resolve(`${name}/coagent8${windows ? ".exe" : ""}`);
  } catch {
    return fail(
      `The package ${name}, which holds the program, is missing. Optional dependencies were left out, ` +
        `or node_modules came from another system.\n` +
        `Install again: npm install --include=optional coagent8@${own.version} (with --global, if you used that)`,
    );
  }
}

/**
 * Stays as the binary's parent, passes signals on, and ends as the binary did.
 * @param {string} binary
 * @param {string[]} args
 */
function supervise(binary, args) {
  /** @type {NodeJS.Signals[]} */
  const signals = windows ? ["SIGINT", "SIGBREAK", "SIGHUP"] : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
  for (const signal of signals) {
    // A Windows console signals the binary too, and kill would end it before it has cleaned up.
    process.on(signal, () => windows || child.kill(signal));
  }
  const child = require("node:child_process").spawn(binary, args, { stdio: "inherit" });
  child.on("error", (error) => fail(`Cannot run ${binary}: ${error.message}`));
  child.on("exit", (code, signal) => {
    if (signal === null) {
      process.exit(code);
    }
    // The code stands in for a signal that Node ignores.
    process.exitCode = 128 + require("node:os").constants.signals[signal];
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

/** @param {string[]} args */
function launch(args) {
  const binary = findBinary();
  try {
    // Node aborts if execve fails.
    fs.accessSync(binary, fs.constants.X_OK);
  } catch {
    fail(`${binary} may not be run. Make it executable, or install coagent8 again.`);
  }
  // Node has execve from 22.15, and on Windows it only throws.
  if (!windows && "execve" in process && typeof process.execve === "function") {
    process.execve(binary, [binary, ...args], process.env);
  }
  supervise(binary, args);
}

module.exports = { launch };
