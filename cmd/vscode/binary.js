// Runs the bundled coagent8, always without a shell.
const {spawn} = require('node:child_process');
const os = require('node:os');
const path = require('node:path');

const program = path.join(__dirname, 'bin', process.platform === 'win32' ? 'coagent8.exe' : 'coagent8');

/** @typedef {{code: string, message: string}} Fault */

/** @type {Map<import('node:child_process').ChildProcess, Promise<unknown>>} */
const running = new Map();

/**
 * Gives what a command prints with --json, whatever its exit code. It may be only an `error`.
 * @param {string[]} args
 * @param {string} [cwd]
 * @param {import('vscode').CancellationToken} [token]
 * @returns {Promise<any>}
 */
async function run(args, cwd = os.homedir(), token) {
  const child = spawn(program, [...args, '--json'], {cwd, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true});
  let stdout = '';
  let stderr = '';
  child.stdout.setEncoding('utf8').on('data', text => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', text => (stderr += text));
  child.on('error', error => (stderr += error.message));
  const closed = new Promise(resolve => child.on('close', (code, signal) => resolve(signal ?? code)));
  running.set(child, closed);
  // coagent8 ends its own children.
  const listener = token?.onCancellationRequested(() => child.kill());
  const status = await closed;
  listener?.dispose();
  running.delete(child);
  try {
    return JSON.parse(stdout);
  } catch {
    return {error: {code: 'PROCESS_ERROR', message: `${program} gave no result (${status}). ${stderr}`.trim()}};
  }
}

/** Ends the commands that still run. */
function stop() {
  for (const child of running.keys()) child.kill();
  return Promise.all(running.values());
}

module.exports = {program, run, stop};
