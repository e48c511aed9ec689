// Uses the extension as a person would. main_linux.go has made the world, and its environment is ours.
const assert = require('node:assert/strict');
const {execFileSync} = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const {setTimeout: pause} = require('node:timers/promises');
const {chromium} = require('playwright-core');

const [address, executablePath, coagent8, repo, screenshots] = process.argv.slice(2);
const home = os.homedir();

/**
 * @param {string} what
 * @param {() => unknown} holds
 */
async function until(what, holds) {
  for (const end = Date.now() + 60_000; !(await holds()); await pause(200)) assert(Date.now() < end, `Never happened: ${what}`);
}

/** @param {import('playwright-core').Page} page */
async function use(page) {
  const choices = page.locator('.quick-input-list .monaco-list-row:visible');
  /** @param {string | RegExp} hasText */
  const pick = hasText => choices.filter({hasText}).first().click();
  /** @param {string} name */
  const command = name => until(`the command ${name}`, async () => {
    await page.keyboard.press('Escape'); // An open list does not learn of new commands.
    await page.keyboard.press('F1');
    await page.locator('.quick-input-box input').fill(`>${name}`);
    return choices.filter({hasText: name}).first().click({timeout: 3000}).then(() => true, () => false);
  });
  /** @param {string} hasText */
  const notice = hasText => page.locator('.notification-list-item', {hasText}).first();
  /** @param {string} text The editor shows no toast for a fourth message within 800 ms, but its list has them all. */
  const told = async text => {
    await command('Show Notifications');
    await notice(text).waitFor();
  };
  /** @param {string} name */
  const press = name => page.getByRole('button', {name, exact: true}).first().click();
  /** @param {string} hasText */
  const problem = hasText => page.locator('.markers-panel .monaco-list-row', {hasText}).first();
  const review = async () => {
    await command('Clear All Notifications');
    await command('coagent8: Review');
    await pick(/^service/);
    await pick(/^uncommitted/);
  };

  await until('the editor listens', () => fetch(`${address}/healthz`).then(response => response.ok, () => false));
  await page.goto(`${address}/?workspace=${home}/two.code-workspace`);
  await page.locator('.explorer-folders-view').waitFor({timeout: 90_000});

  console.log('The tools are listed');
  await command('Probe the tools');
  const tools = await notice('Tools:').innerText();
  for (const tool of ['consult', 'review', 'delegate', 'session', 'cancel', 'doctor', 'issue']) assert.match(tools, RegExp(`mcp_coagent8_${tool}\\b`));

  console.log('A check that needs approval is an error, and is approved in a terminal');
  await review();
  await press('Approve in a terminal');
  await until('the terminal asks', async () => /Approve\?/.test(await page.locator('.xterm-rows').last().innerText()));
  await page.keyboard.type('a\n');
  await page.locator('.xterm-rows').waitFor({state: 'hidden'});

  console.log('Review fills the Problems panel, from a folder below the top');
  await review();
  await notice('service: BLOCKED').waitFor();
  assert.match(await notice('service: BLOCKED').innerText(), /command:probe\.tools/, 'A check must not become a link that runs a command.');
  const finding = problem('The delay grows without a limit.');
  assert.match(await finding.innerText(), /Ln 5, Col 1/);
  await finding.locator('.codicon-error').waitFor();
  await problem('The comment names no unit.').locator('.codicon-warning').waitFor();
  await problem('Check FAIL').waitFor();
  const id = /\b[0-9a-f]{8}\b/.exec(await finding.innerText())?.[0];
  assert(id, 'The finding has no id.');
  await finding.dblclick();
  await page.locator('.view-line', {hasText: 'return'}).waitFor();
  await page.locator('.statusbar', {hasText: 'Ln 5,'}).waitFor();
  await page.screenshot({path: `${screenshots}/problems.png`});

  console.log('A dismissed finding is no error');
  execFileSync(coagent8, ['dismiss', id, '--reason', 'Callers stop at five.'], {cwd: repo});
  await review();
  await problem('[P1, dismissed]').locator('.codicon-info').waitFor();

  console.log('Cancel ends the reviewer, and keeps the findings');
  fs.appendFileSync(`${repo}/service/retry.go`, '// NEVER ANSWER\n');
  await review();
  const reviewer = () => fs.existsSync(`${home}/reviewer.pid`) && fs.readFileSync(`${home}/reviewer.pid`, 'utf8');
  await until('the reviewer starts', reviewer);
  await press('Cancel');
  await until('the reviewer ends', () => !fs.existsSync(`/proc/${reviewer()}`));
  await problem('[P1, dismissed]').waitFor();

  console.log('Doctor, Set up and Manage skills');
  await command('coagent8: Doctor');
  await told('coagent8: Ready.');
  await command('coagent8: Set up');
  await press('Apply');
  await told('Set-up is done.');
  assert(fs.readFileSync(`${home}/.codex/config.toml`, 'utf8').includes(`${home}/.coagent8/bin/coagent8`), 'The entry must outlast this version of the extension.');
  assert(!fs.existsSync(`${home}/.config/Code/User/mcp.json`));
  await command('coagent8: Manage skills');
  await pick('vscode');
  await press('OK');
  await pick(/^install/);
  await press('Apply');
  await told('Skills changed');
  assert(fs.existsSync(`${home}/.copilot/skills/coagent8-review/SKILL.md`));

  console.log('With an entry from setup, and again without it, there is one server');
  /** @param {boolean} fromFile */
  const oneServer = fromFile => until(`one server that runs, from ${fromFile ? 'mcp.json' : 'the extension'}`, async () => {
    await command('Probe the tools');
    await command('MCP: List Servers');
    await choices.filter({hasText: 'Add Server'}).waitFor();
    const rows = await choices.filter({hasText: 'coagent8'}).allInnerTexts();
    await page.keyboard.press('Escape');
    // An entry of mcp.json is listed under the machine that has the file.
    return rows.length === 1 && rows[0].includes(new URL(address).host) === fromFile && rows[0].includes('Running');
  });
  execFileSync(coagent8, ['setup', '--clients=vscode']);
  await oneServer(true);
  execFileSync(coagent8, ['cleanup', '--clients=vscode', '--yes']);
  await oneServer(false);
}

async function main() {
  const browser = await chromium.launch({executablePath, env: {...process.env, PATH: '/usr/bin:/bin'}});
  const page = await browser.newPage({viewport: {width: 1400, height: 1400}});
  page.setDefaultTimeout(60_000);
  try {
    await use(page);
  } finally {
    await page.screenshot({path: `${screenshots}/last.png`});
    await browser.close();
  }
}

main();
