/** Keep and Reject above each of the agents' changes. */

import {
  CodeLens,
  Disposable,
  EventEmitter,
  languages,
  Range,
  type TextDocument,
  workspace,
} from "vscode";
import type { Change } from "../protocol";
import { type Changes, counted, isDeletion, linesOf } from "./changes";

export function showLenses(changes: Changes): Disposable {
  const changed = new EventEmitter<void>();

  async function provideCodeLenses(document: TextDocument): Promise<CodeLens[]> {
    if (!workspace.getConfiguration("hashline.review").get("lenses")) {
      return [];
    }
    // An empty answer during typing would make the lenses, and the text below them, jump.
    let listed = await changes.inDocument(document);
    for (let asked = -1; !listed && asked !== document.version; ) {
      asked = document.version;
      listed = await changes.inDocument(document);
    }
    return (listed ?? []).flatMap((change) => lensesOf(change, document));
  }

  return Disposable.from(
    changed,
    changes.onDidChange(() => changed.fire()),
    workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("hashline.review") && changed.fire(),
    ),
    languages.registerCodeLensProvider(
      { scheme: "file" },
      { onDidChangeCodeLenses: changed.event, provideCodeLenses },
    ),
  );
}

function lensesOf(change: Change, document: TextDocument): CodeLens[] {
  const { first } = linesOf(change, document);
  const lens = (title: string, name: string, tooltip: string) =>
    new CodeLens(new Range(first, 0, first, 0), {
      // A title would draw `$(name)` as an icon.
      title: title.replaceAll("$(", "\\$("),
      tooltip,
      command: `hashline.row.${name}`,
      arguments: [{ changes: [change] }],
    });
  const keep = lens("Keep", "keep", "Take this change off the list");
  const compare = lens(describe(change), "compare", "Compare with the text before the change");
  if (change.state === "touched") {
    return [keep, compare];
  }
  return [keep, lens("Reject", "reject", "Put back what was here, and tell the agent"), compare];
}

function describe(change: Change): string {
  const { session, kind, state, before, summary } = change;
  const deleted = `deleted ${counted(before.split("\n").length - 1, "line")}`;
  const what = isDeletion(change) ? deleted : kind === "edit" ? "" : summary;
  return `${session}${what && `: ${what}`}${state === "touched" ? " (edited since)" : ""}`;
}
