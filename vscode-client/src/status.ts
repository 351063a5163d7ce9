/** The status bar's count of stale anchors. */

import {
  type Diagnostic,
  Disposable,
  languages,
  StatusBarAlignment,
  ThemeColor,
  window,
} from "vscode";
import { explanation } from "./hints";
import type { Server } from "./server";

const STALE_CODES: unknown[] = [
  "anchor-moved",
  "anchor-reformatted",
  "anchor-changed",
  "anchor-gone",
  "anchor-ambiguous",
  "anchor-unknown",
  "file-not-found",
];

export function showStatus(server: Server): Disposable {
  const item = window.createStatusBarItem("status", StatusBarAlignment.Left);
  item.name = "Hashline";

  function update(): void {
    if (!server.isRunning) {
      item.text = "$(error) Hashline";
      item.tooltip = "The server is not running. Click to see why.";
      item.command = "hashline.server.showOutput";
      item.backgroundColor = new ThemeColor("statusBarItem.errorBackground");
    } else {
      const all = languages.getDiagnostics().flatMap(([, diagnostics]) => diagnostics);
      item.text = `$(symbol-numeric) ${all.filter(isStaleAnchor).length} stale`;
      item.tooltip = explanation("12:3c8").appendMarkdown(
        "\n\nThis counts the stale ones in plans and citations. Click to list them.",
      );
      item.command = "workbench.actions.view.problems";
      item.backgroundColor = undefined;
    }
    item.show();
  }

  const onDiagnostics = languages.onDidChangeDiagnostics(() => server.isRunning && update());
  return Disposable.from(item, server.onDidChange(update), onDiagnostics);
}

function isStaleAnchor({ source, code }: Diagnostic): boolean {
  return (
    source === "hashline" && STALE_CODES.includes(typeof code === "object" ? code.value : code)
  );
}
