// Doctor, Set up and Manage skills. docs/reports.schema.json describes what they read.
const vscode = require('vscode');
const {output, lines, tell, report} = require('./show');

/**
 * @typedef {import('./binary').Fault} Fault
 * @typedef {{client?: string, action: string, path: string}} Change
 * @typedef {{client: string, skill: string, state: string, path: string}} Skill
 * @typedef {{ok: boolean, hosts: {client: string, state: string}[], changes: Change[], problems: string[], notes?: string[], next?: string}} Setup
 */

async function doctor() {
  /**
   * @type {undefined | {ready: boolean, version: string, blockers: Fault[], warnings: string[], git: {advice?: string},
   *   data_folder: {advice?: string}, configuration: {advice?: string},
   *   backends: {id: string, state: string, version?: string, problem?: Fault, advice?: string, can?: {advice?: string}}[]}}
   */
  const found = await report('Doctor', ['doctor'], vscode.workspace.workspaceFolders?.[0]?.uri.fsPath);
  if (!found) return;
  tell(found.ready ? 'Information' : 'Warning', found.ready ? 'Ready.' : 'Nothing is ready.', lines([
    `Version: ${found.version}`,
    ...found.blockers.map(fault => fault.message),
    ...found.backends.flatMap(b => [`${b.id}: ${b.state}`, ...[b.problem?.message, b.advice, b.can?.advice].map(text => text && `  ${text}`)]),
    found.git.advice, found.data_folder.advice, found.configuration.advice, ...found.warnings,
  ]));
  output.show(true);
}

/** @param {Change[]} changes */
const listed = changes => lines(changes.map(change => `${change.action} ${change.path}`));

/**
 * @param {string} question
 * @param {Change[]} changes
 */
const confirm = (question, changes) => vscode.window.showInformationMessage(question, {modal: true, detail: listed(changes)}, 'Apply');

async function setup() {
  /** @type {Setup | undefined} */
  const found = await report('Looking for agents', ['setup', '--dry-run']);
  if (!found) return;
  // This editor has its server from the extension, in every profile.
  const clients = found.hosts.filter(host => host.client !== 'vscode').map(host => host.client);
  if (clients.length === 0) return tell('Information', 'No other agent was found. This editor needs no set-up.', lines(found.problems));
  const args = ['setup', `--clients=${clients.join(',')}`];
  const changes = found.changes.filter(change => change.client !== 'vscode');
  if (changes.length > 0 && !(await confirm(`Set up coagent8 for ${clients.join(', ')}?`, changes))) return;
  /** @type {Setup | undefined} */
  const done = await report('Setting up', args);
  if (!done) return;
  tell(done.ok ? 'Information' : 'Warning', `${done.ok ? 'Set-up is done.' : 'Set-up is not complete.'} ${done.next ?? ''}`, lines([
    ...done.hosts.map(host => `${host.client}: ${host.state}`), listed(done.changes), ...done.problems, ...(done.notes ?? []),
  ]));
}

async function skills() {
  /** @type {{skills: Skill[]} | undefined} */
  const status = await report('Reading the skills', ['skills', 'status']);
  if (!status) return;
  const client = await vscode.window.showQuickPick([...new Set(['vscode', ...status.skills.map(s => s.client)])], {placeHolder: 'Whose skills'});
  if (!client) return;
  /** @type {{skills: Skill[]} | undefined} */
  const own = await report('Reading the skills', ['skills', 'status', `--clients=${client}`]);
  if (!own) return;
  const items = own.skills.map(s => ({label: s.skill, description: s.state, picked: true}));
  const picked = await vscode.window.showQuickPick(items, {canPickMany: true, placeHolder: 'Which skills'});
  if (!picked?.length) return;
  const action = await vscode.window.showQuickPick(['install', 'uninstall', 'enable', 'disable'], {placeHolder: 'What to do with them'});
  if (!action) return;

  const args = ['skills', action, `--clients=${client}`, `--skills=${picked.map(item => item.label).join(',')}`];
  /** @type {{applied: boolean, changes: Change[], left_alone: Skill[], digest: string} | undefined} */
  let plan = await report('Planning the change', args);
  if (plan?.changes.length) {
    if (!(await confirm('Change these skills?', plan.changes))) return;
    plan = await report('Changing the skills', [...args, `--apply=${plan.digest}`]);
  }
  if (!plan) return;
  const left = plan.left_alone.map(s => `Left alone (${s.state}): ${s.path}`);
  tell(left.length ? 'Warning' : 'Information', `Skills changed: ${plan.changes.length}. Left alone: ${left.length}.`, lines([listed(plan.changes), ...left]));
}

module.exports = {doctor, setup, skills};
