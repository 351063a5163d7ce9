/** Keep and Reject above each of the agents' changes, in the editor and in the diff editor. */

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
import { onDidChangeTabs } from "../tabs";
import { type Changes, counted, isDeletion, linesOf, remarksOn, withoutIcons } from "./changes";
import { activeComparison, scopeIn } from "./compare";

export function showLenses(changes: Changes): Disposable {
  const changed = new EventEmitter<void>();
  let compared: string | undefined;

  async function provideCodeLenses(document: TextDocument): Promise<CodeLens[]> {
    if (!workspace.getConfiguration("hashline.review").get("lenses")) {
      return [];
    }
    const scope = scopeIn(document.uri);
    // An empty answer during typing would make the lenses, and the text below them, jump.
    let listed = await changes.inDocument(document, scope);
    for (let asked = -1; !listed && asked !== document.version; ) {
      asked = document.version;
      listed = await changes.inDocument(document, scope);
    }
    return (listed ?? []).flatMap((change) => lensesOf(change, document));
  }

  return Disposable.from(
    changed,
    changes.onDidChange(() => changed.fire()),
    onDidChangeTabs(() => {
      const earlier = compared;
      compared = JSON.stringify(activeComparison());
      if (compared !== earlier) {
        changed.fire();
      }
    }),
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
      title: withoutIcons(title),
      tooltip,
      command: `hashline.row.${name}`,
      arguments: [{ changes: [change] }],
    });
  const asked = change.title && ` for “${change.title}”`;
  return [
    lens("Keep", "keep", "Take this change off the list"),
    lens("Reject", "reject", "Put back what was here, and tell the agent"),
    lens(describe(change), "compare", `Compare with the text before this change${asked}`),
  ];
}

function describe(change: Change): string {
  const { client, kind, before, summary } = change;
  const deleted = `deleted ${counted(before.split("\n").length - 1, "line")}`;
  const what = isDeletion(change) ? deleted : kind === "edit" ? "" : summary;
  const remarks = remarksOn(change).join(", ");
  return `${client}${what && `: ${what}`}${remarks && ` (${remarks})`}`;
}
