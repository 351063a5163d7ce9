/** The extension's commands. vscode-languageclient registers the server's own. */

import { commands, Disposable, Uri, window, workspace } from "vscode";
import type { ExecuteCommandSignature } from "vscode-languageclient";
import { removeFromAgent, setUpAgent } from "./agents";
import { toLocation, toPosition } from "./convert";
import { messageOf, withoutLinks } from "./errors";
import { toggleAllHints, toggleHints } from "./hints";
import { Plans } from "./plans";
import type { ProgramFinder } from "./program";
import type { Citations } from "./protocol";
import {
  activeEditor,
  adjustPastedCitations,
  copyCitation,
  copyRows,
  type Lines,
  newPlan,
  notify,
  selectedLines,
} from "./selection";
import { SCHEMES, type Server } from "./server";
import { copySymbolCitation, revealSymbol, type SymbolNode } from "./views/map";
import type { ResultNode, ResultsView } from "./views/results";

export function registerCommands(
  server: Server,
  finder: ProgramFinder,
  results: ResultsView,
): Disposable {
  const plans = new Plans(server);
  // An editor's title bar passes its own file, which need not be the active one.
  const active = () => activeEditor().document.uri;
  return Disposable.from(
    plans,
    adjustPastedCitations(server),
    register("hints.toggle", () => toggleHints(server)),
    register("hints.toggleAll", toggleAllHints),
    register("action.undo", () => undoLastAction(server)),
    register("copy.citation", () => copyCitation(server, selectedLines())),
    register("copy.rows", () => copyRows(server, selectedLines())),
    register("plan.new", () => newPlan(server, selectedLines())),
    register("plan.start", (lines: Lines) => newPlan(server, lines)),
    register("plan.preview", (uri?: Uri) => plans.preview(uri ?? active())),
    register("plan.apply", (uri?: Uri) => plans.apply(uri ?? active())),
    register("plan.applyPreview", () => plans.applyPreviewed()),
    register("anchors.update", () =>
      server.execute("hashline.updateAnchors", { uri: active().toString() }),
    ),
    register("map.reveal", revealSymbol),
    registerForRow("map.copyCitation", (node: SymbolNode) => copySymbolCitation(server, node)),
    register("map.clearCache", async () => {
      await server.execute("hashline.clearMaps", {});
      notify("Cleared the map cache");
    }),
    register("results.open", (node: ResultNode) => results.open(node)),
    registerForRow("results.remove", (node: ResultNode) => results.remove(node)),
    register("results.clear", () => results.clear()),
    register("agent.setUp", () => setUpAgent(server, finder)),
    register("agent.remove", () => removeFromAgent(server)),
    register("server.restart", () => server.restart()),
  );
}

/** In the active file's workspace. Without one, in the only folder or the one that is chosen. */
async function undoLastAction(server: Server): Promise<void> {
  const active = window.activeTextEditor?.document.uri;
  let uri = active && SCHEMES.includes(active.scheme) ? active : undefined;
  const folders = workspace.workspaceFolders ?? [];
  uri ??= (folders.length > 1 ? await window.showWorkspaceFolderPick() : folders[0])?.uri;
  if (uri) {
    await server.execute("hashline.undo", { uri: uri.toString() });
  }
}

/** Replaces two of the server's commands with VS Code's untitled editor and peek view. */
export function interceptCommand(command: string, args: unknown[], next: ExecuteCommandSignature) {
  if (command === "hashline.startPlan") {
    return commands.executeCommand("hashline.plan.start", ...args);
  }
  if (command === "hashline.showCitations") {
    const { uri, position, locations } = args[0] as Citations;
    const place = [Uri.parse(uri), toPosition(position)];
    return commands.executeCommand(
      "editor.action.showReferences",
      ...place,
      locations.map(toLocation),
    );
  }
  return next(command, args);
}

/** Registers a command of a view's rows. While VS Code redraws a view, it passes them no row. */
export function registerForRow<Row>(name: string, run: (row: Row) => Promise<unknown>) {
  return register(name, async (row: Row | undefined) =>
    row ? run(row) : notify("The list changed under your click. Nothing was done."),
  );
}

/** Registers `hashline.NAME`, and shows the user whatever it throws. */
export function register<Args extends unknown[]>(
  name: string,
  run: (...args: Args) => Promise<unknown>,
) {
  return commands.registerCommand(`hashline.${name}`, async (...args: Args) => {
    try {
      await run(...args);
    } catch (error) {
      void window.showErrorMessage(withoutLinks(messageOf(error)));
    }
  });
}
