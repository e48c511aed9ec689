// Tells the user: a line in a notification, and the whole in the Output panel.
const vscode = require('vscode');
const binary = require('./binary');

const output = vscode.window.createOutputChannel('coagent8');

/** @param {(string | false | null | undefined)[]} parts */
const lines = parts => parts.filter(Boolean).join('\n');

/**
 * Runs a command behind a notification that can cancel it.
 * @param {string} title
 * @param {string[]} args
 * @param {string} [cwd]
 * @returns {Thenable<any>} nothing if it was cancelled before it had a result
 */
function progress(title, args, cwd) {
  const options = {location: vscode.ProgressLocation.Notification, title: plain(`coagent8: ${title}`), cancellable: true};
  return vscode.window.withProgress(options, async (_, token) => {
    const result = await binary.run(args, cwd, token);
    if (!token.isCancellationRequested || !result.error) return result;
    output.appendLine(lines([`${title}: cancelled`, result.answer, result.session_handle && `Session: ${result.session_handle}`]) + '\n');
    return undefined;
  });
}

/**
 * A notification would turn [text](command:...) into a link that runs the command.
 * @param {string} text
 */
const plain = text => text.replaceAll('](', '] (');

/**
 * @param {'Information' | 'Warning' | 'Error'} level
 * @param {string} headline
 * @param {string} details
 * @param {Record<string, () => void>} [actions] more buttons
 */
function tell(level, headline, details, actions = {}) {
  output.appendLine(lines([headline, details]) + '\n');
  /** @type {Record<string, () => void>} */
  const buttons = {...actions, Details: () => output.show()};
  vscode.window[`show${level}Message`](plain(`coagent8: ${headline}`), ...Object.keys(buttons)).then(name => name && buttons[name]());
}

/**
 * Like progress, but it tells of an error itself, and then gives nothing.
 * @param {string} title
 * @param {string[]} args
 * @param {string} [cwd]
 */
async function report(title, args, cwd) {
  const result = await progress(title, args, cwd);
  if (!result?.error) return result;
  tell('Error', `${result.error.code}: ${result.error.message}`, '');
  return undefined;
}

module.exports = {output, lines, progress, tell, report};
