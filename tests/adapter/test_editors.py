"""The VS Code extension and the Neovim snippet fit the adapter and its page."""

import json
import subprocess

from pellucid.cli.launch import ATTRIBUTES
from support.tools import ROOT, TIMEOUT_SECONDS, find_tool

PAGE = (ROOT / "docs/editors.md").read_text(encoding="utf-8")
# Gives the extension a stand-in for the editor, and prints what it registers.
ACTIVATE = """
const Module = require("module"), load = Module._load, got = {};
const vscode = {
  workspace: { getConfiguration: (section) => ({ get: (key) => `${section}.${key}` }) },
  DebugAdapterExecutable: class { constructor(...words) { this.words = words; } },
  debug: {
    registerDebugAdapterDescriptorFactory: (type, factory) =>
      got[type] = factory.createDebugAdapterDescriptor({ workspaceFolder: { uri: { fsPath: "here" } } }).words,
    registerDebugConfigurationProvider: (_, provider) => got.f5 = provider.resolveDebugConfiguration(undefined, {}),
  },
};
Module._load = (name, ...rest) => name === "vscode" ? vscode : load(name, ...rest);
require(process.argv[1]).activate({ subscriptions: [] });
console.log(JSON.stringify(got));
"""


def test_the_extension_starts_the_adapter_and_offers_every_attribute() -> None:
    folder = ROOT / "editors/vscode"
    offered = json.loads((folder / "package.json").read_text(encoding="utf-8"))["contributes"]
    got = json.loads(subprocess.check_output([find_tool("node"), "-e", ACTIVATE, folder], timeout=TIMEOUT_SECONDS))
    (debugger,) = offered["debuggers"]
    assert got[debugger["type"]] == [*offered["configuration"]["properties"], ["dap"], {"cwd": "here"}]
    assert [got["f5"]] == debugger["initialConfigurations"]
    assert sorted(debugger["configurationAttributes"]["launch"]["properties"]) == sorted(ATTRIBUTES)


def test_the_page_has_every_attribute_and_the_snippet() -> None:
    assert [name for name in ATTRIBUTES if f"`{name}`" not in PAGE] == []
    assert (ROOT / "editors/neovim/pellucid.lua").read_text(encoding="utf-8") in PAGE
