// The editor's face of coagent8. Every decision is the bundled binary's.
const path = require('node:path');
const vscode = require('vscode');
const binary = require('./binary');
const {doctor, setup, skills} = require('./manage');
const {review, forget} = require('./review');
const {output} = require('./show');

/** @param {vscode.ExtensionContext} context */
exports.activate = context => {
  const user = vscode.Uri.file(path.resolve(context.globalStorageUri.fsPath, '..', '..'));
  const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(user, 'mcp.json'));
  const changed = new vscode.EventEmitter();
  context.subscriptions.push(
    output, watcher, changed,
    ...[watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete].map(on => on(() => changed.fire(undefined))),
    vscode.lm.registerMcpServerDefinitionProvider('coagent8', {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions: async () => (await registered(path.join(user.fsPath, 'mcp.json'))) ? []
        : [new vscode.McpStdioServerDefinition('coagent8', binary.program, ['mcp'], {}, context.extension.packageJSON.version)],
    }),
    ...Object.entries({doctor, setup, skills, review}).map(([name, run]) => vscode.commands.registerCommand(`coagent8.${name}`, run)),
    vscode.workspace.onDidChangeWorkspaceFolders(event => event.removed.forEach(forget)),
  );
};

exports.deactivate = binary.stop;

/**
 * Whether this editor's own mcp.json has an entry for coagent8 that is not known to be broken.
 * That entry then serves, so that the tools are listed once.
 * @param {string} file
 */
async function registered(file) {
  /** @type {Partial<import('./manage').Setup> & {hosts?: {file: string}[]}} */
  const status = await binary.run(['status', '--clients=vscode']);
  const host = status.hosts?.[0];
  return host !== undefined && path.relative(host.file, file) === '' && ['working', 'outdated', 'edited', 'foreign'].includes(host.state);
}
