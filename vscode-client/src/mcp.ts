/** Offers `hashline mcp` to VS Code's agents, once for each workspace folder. */

import { Disposable, EventEmitter, lm, McpStdioServerDefinition, workspace } from "vscode";
import type { Server } from "./server";

export function registerMcpServers(server: Server, version: string): Disposable {
  const changed = new EventEmitter<void>();

  async function provideMcpServerDefinitions(): Promise<McpStdioServerDefinition[]> {
    const program = await server.program();
    const folders = workspace.workspaceFolders ?? [];
    const rows = workspace.getConfiguration("hashline.mcp").get("rows", "numbered");
    if (!program) {
      return [];
    }
    return folders.map(({ name, uri }) => {
      const label = folders.length === 1 ? "Hashline" : `Hashline (${name})`;
      const args = [...program.args, "mcp", "--rows", rows, uri.fsPath];
      return new McpStdioServerDefinition(label, program.command, args, {}, version);
    });
  }

  return Disposable.from(
    changed,
    server.onDidChange(() => changed.fire()),
    workspace.onDidChangeWorkspaceFolders(() => changed.fire()),
    workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("hashline.mcp") && changed.fire(),
    ),
    lm.registerMcpServerDefinitionProvider("hashline", {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions,
    }),
  );
}
