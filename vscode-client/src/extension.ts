import { commands, type ExtensionContext, window, workspace } from "vscode";
import type { Middleware } from "vscode-languageclient";
import { interceptCommand, registerCommands } from "./commands";
import { handleEdits, isServerRenaming } from "./editing/apply";
import { EndHints } from "./hints";
import { registerMcpServers } from "./mcp";
import { ProgramFinder } from "./program";
import { registerReview } from "./review";
import { registerSample } from "./sample";
import { Server } from "./server";
import { serverSettings } from "./settings";
import { showStatus } from "./status";
import { showContext } from "./views/context";
import { showMap } from "./views/map";
import { ResultsView } from "./views/results";

let activeServer: Server | undefined;

export function activate(context: ExtensionContext): void {
  const log = window.createOutputChannel("Hashline", { log: true });
  const hints = new EndHints((uri) =>
    server.request("hashline/citedLines", { textDocument: { uri } }),
  );
  const finder = new ProgramFinder(context, log);
  const server: Server = new Server(finder, log, middleware(hints));
  activeServer = server;

  const results = new ResultsView(server);
  context.subscriptions.push(
    log,
    hints,
    server.onDidChange(() => server.isRunning || hints.clear()),
    server.onDidChange(() => server.isRunning && finder.refreshLauncher()),
    results,
    handleEdits(server),
    registerReview(server, context.extensionUri),
    showMap(server),
    showContext(server),
    showStatus(server),
    registerCommands(server, finder, results),
    registerSample(server),
    registerMcpServers(server, context.extension.packageJSON.version),
    commands.registerCommand("hashline.server.showOutput", () => log.show()),
    workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("hashline.server")) {
        await server.restart();
      } else if (change.affectsConfiguration("hashline")) {
        await server.sendSettings();
      }
    }),
  );
  void server.restart();
}

function middleware(hints: EndHints): Middleware {
  return {
    executeCommand: interceptCommand,
    provideInlayHints: (document, range, token, next) =>
      hints.take(document, range, async () => next(document, range, token)),
    workspace: {
      configuration: ({ items }) => items.map(serverSettings),
      willRenameFiles: async (event, next) => (isServerRenaming() ? null : next(event)),
    },
  };
}

export async function deactivate(): Promise<void> {
  await activeServer?.stop();
}
