// Starts `pellucid dap`, which does all the work.
const vscode = require("vscode");

const TYPE = "pellucid";

function createDebugAdapterDescriptor(session) {
  const folder = session.workspaceFolder;
  const command = vscode.workspace.getConfiguration(TYPE, folder?.uri).get("path");
  return new vscode.DebugAdapterExecutable(command, ["dap"], folder ? { cwd: folder.uri.fsPath } : {});
}

// Without a launch.json, F5 debugs the file in the editor.
function resolveDebugConfiguration(_folder, configuration) {
  if (configuration.type) {
    return configuration;
  }
  const name = "Debug this shader";
  return { ...configuration, type: TYPE, request: "launch", name, program: "${file}", stopOnEntry: true };
}

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory(TYPE, { createDebugAdapterDescriptor }),
    vscode.debug.registerDebugConfigurationProvider(TYPE, { resolveDebugConfiguration }),
  );
};
