// The Review command: `coagent8 review --json`, as entries in the Problems panel.
const fs = require('node:fs');
const path = require('node:path');
const vscode = require('vscode');
const binary = require('./binary');
const {lines, progress, tell} = require('./show');

/**
 * The parts of docs/result.schema.json that are shown.
 * @typedef {{id?: string, severity: string, file: string, line: number, problem: string, evidence: string, fix: string,
 *   unplaced: boolean, dismissed?: string, suspicion?: boolean, proof?: {label: string}, also?: Finding[]}} Finding
 * @typedef {{command: string, status: string, output: string, note?: string}} Check
 * @typedef {{error: binary.Fault | null, verdict?: string, answer?: string, session_handle?: string, findings?: Finding[],
 *   checks?: Check[], reasons?: string[], notes?: string[], warnings?: string[], notices?: string[]}} Result
 */

const {Error: error, Warning: warning, Information: information} = vscode.DiagnosticSeverity;

/**
 * Each folder's latest review, by its address.
 * @type {Map<string, vscode.DiagnosticCollection>}
 */
const collections = new Map();
/** @type {Set<string>} */
const busy = new Set();

const scopes = [
  {label: 'uncommitted', description: 'staged, unstaged and untracked changes'},
  {label: 'since', description: 'this branch, committed or not'},
  {label: 'staged', description: 'exactly the index'},
];

async function review() {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) return tell('Error', 'Open a folder to review.', '');
  const folder = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick({placeHolder: 'Folder to review'});
  if (!folder) return;
  const unsaved = vscode.workspace.textDocuments.some(document => document.isDirty && !document.isUntitled);
  const scope = await vscode.window.showQuickPick(scopes, {placeHolder: `What to review${unsaved ? '. Unsaved edits are left out' : ''}`});
  if (!scope) return;

  const key = folder.uri.toString();
  if (busy.has(key)) return tell('Warning', `${folder.name} is already being reviewed.`, '');
  busy.add(key);
  try {
    const result = await progress(`Reviewing ${folder.name}. Saving a file meanwhile can block the review`, ['review', scope.label], folder.uri.fsPath);
    if (!result) return;
    const collection = collections.get(key) ?? vscode.languages.createDiagnosticCollection('coagent8');
    collections.set(key, collection);
    collection.clear();
    collection.set(problems(result, folder.uri));
    announce(result, folder);
  } finally {
    busy.delete(key);
  }
}

/** @param {Result} result */
const findingsOf = result => (result.findings ?? []).flatMap(finding => [finding, ...(finding.also ?? [])]);

/** @param {Result} result */
const verdictOf = result => [result.verdict, ...(result.reasons ?? []), ...(result.notes ?? [])].join('; ');

/** @param {Check} check */
const checkText = check => lines([`Check ${check.status}: ${check.command}`, check.note, check.output]);

/** @param {Finding} f */
function findingText(f) {
  const marks = [f.severity, f.dismissed && 'dismissed', f.suspicion && 'suspicion', f.proof?.label].filter(Boolean);
  return lines([`[${marks.join(', ')}] ${f.problem}`, f.evidence && `Evidence: ${f.evidence}`, f.fix && `Fix: ${f.fix}`,
    f.dismissed && `Dismissed: ${f.dismissed}`]);
}

/**
 * Only a finding that blocks is an error.
 * @param {Finding} f
 */
function severityOf(f) {
  if (f.dismissed || f.proof?.label === 'withdrawn' || (f.suspicion && f.proof?.label !== 'reproduced')) return information;
  return f.severity === 'P3' ? warning : error;
}

/**
 * What belongs to no file is listed under the folder, so that a review that failed never leaves the panel clean.
 * @param {Result} result
 * @param {vscode.Uri} folder
 */
function problems(result, folder) {
  /** @type {[vscode.Uri, vscode.Diagnostic[]][]} */
  const entries = [];
  /** @type {(uri: vscode.Uri, line: number, text: string, severity: vscode.DiagnosticSeverity, code?: string) => void} */
  const add = (uri, line, text, severity, code) => {
    const row = Math.max(line - 1, 0);
    const diagnostic = new vscode.Diagnostic(new vscode.Range(row, 0, row, line ? 10000 : 0), text, severity);
    entries.push([uri, [Object.assign(diagnostic, {source: 'coagent8', code})]]);
  };
  if (result.error) add(folder, 0, `The review failed: ${result.error.message}`, error, result.error.code);
  if (result.verdict === 'BLOCKED') add(folder, 0, verdictOf(result), error);
  for (const check of result.checks ?? []) {
    if (check.status !== 'PASS') add(folder, 0, checkText(check), error);
  }
  for (const f of findingsOf(result)) {
    if (f.unplaced) add(folder, 0, `${f.file}:${f.line} (no such place) ${findingText(f)}`, severityOf(f), f.id);
    else add(locate(f.file, folder), f.line, findingText(f), severityOf(f), f.id);
  }
  return entries;
}

/**
 * A finding's path starts at the repository's top, which may be above the folder.
 * @param {string} file
 * @param {vscode.Uri} folder
 */
function locate(file, folder) {
  const real = fs.realpathSync(folder.fsPath);
  let top = real;
  while (!fs.existsSync(path.join(top, '.git')) && top !== path.dirname(top)) top = path.dirname(top);
  const absolute = path.join(top, file);
  const relative = path.relative(real, absolute);
  // A folder that was opened through a link keeps that spelling, as its editors do.
  return vscode.Uri.file(relative.startsWith(`..${path.sep}`) ? absolute : path.join(folder.fsPath, relative));
}

/**
 * @param {Result} result
 * @param {vscode.WorkspaceFolder} folder
 */
function announce(result, folder) {
  const findings = findingsOf(result);
  const details = lines([
    result.answer,
    ...findings.map(f => lines([`${f.file}:${f.line} ${findingText(f)}`, f.id && `Id: ${f.id}`])),
    ...(result.checks ?? []).map(checkText),
    ...(result.warnings ?? []).map(text => `Warning: ${text}`),
    ...(result.notices ?? []).map(text => `Notice: ${text}`),
    result.session_handle && `Session: ${result.session_handle}`,
  ]);
  if (result.error) {
    const approve = () => vscode.window.createTerminal({name: 'coagent8', shellPath: binary.program, shellArgs: ['approve'], cwd: folder.uri}).show();
    tell('Error', `${folder.name}: ${result.error.code}: ${result.error.message}`, details, result.error.code === 'POLICY_DENIED' ? {'Approve in a terminal': approve} : {});
    return;
  }
  const ready = result.verdict === 'READY';
  const warned = result.warnings?.length;
  tell(ready && !warned ? 'Information' : 'Warning', `${folder.name}: ${verdictOf(result)}${warned ? '; see the warnings in Details' : ''}`, details);
  if (!ready || findings.length > 0) vscode.commands.executeCommand('workbench.panel.markers.view.focus');
}

/**
 * Drops a folder's findings.
 * @param {vscode.WorkspaceFolder} folder
 */
function forget(folder) {
  collections.get(folder.uri.toString())?.clear();
}

module.exports = {review, forget};
