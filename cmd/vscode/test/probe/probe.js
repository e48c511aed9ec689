// A second extension, for the test alone. Without an account for chat, only an extension can see the tools.
const vscode = require('vscode');

exports.activate = () => vscode.commands.registerCommand('probe.tools', async () => {
  const names = () => vscode.lm.tools.map(tool => tool.name).filter(name => name.includes('coagent8'));
  do {
    await vscode.commands.executeCommand('workbench.mcp.startServer', '*');
    await new Promise(resolve => setTimeout(resolve, 500));
  } while (names().length === 0);
  vscode.window.showWarningMessage(`Tools: ${names().sort().join(' ')}.`);
});
