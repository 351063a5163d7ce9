/** Review: shows what the agents changed, and lets the user keep or reject it. */

import { Disposable, StatusBarAlignment, type Uri, window } from "vscode";
import { register, registerForRow } from "../commands";
import type { Server } from "../server";
import { type ChangesNode, showChanges } from "../views/changes";
import { ReviewActions } from "./actions";
import { Changes, counted } from "./changes";
import { compare, provideComparisons } from "./compare";
import { showLenses } from "./lenses";
import { showMarks } from "./marks";

export function registerReview(server: Server, extension: Uri): Disposable {
  const changes = new Changes(server);
  const actions = new ReviewActions(server, changes);
  // A row of the Changes view and a lens both pass the changes that they stand for.
  type Row = Pick<ChangesNode, "changes">;
  return Disposable.from(
    changes,
    showMarks(changes, extension),
    showLenses(changes),
    showChanges(server, changes),
    showCount(changes),
    provideComparisons(server, changes),
    register("changes.next", () => actions.goTo("next")),
    register("changes.previous", () => actions.goTo("previous")),
    register("changes.keep", async () => actions.keep(await actions.selected())),
    register("changes.reject", async () => actions.reject(await actions.selected())),
    register("changes.rejectWithReason", async () =>
      actions.rejectWithReason(await actions.selected()),
    ),
    register("changes.compare", (file: unknown) => compare(actions.inFile(file))),
    register("changes.keepFile", (file: unknown) => actions.keep(actions.inFile(file))),
    register("changes.rejectFile", (file: unknown) => actions.reject(actions.inFile(file))),
    register("changes.keepAll", () => actions.keep(changes.all)),
    register("changes.rejectAll", () => actions.reject(changes.all)),
    registerForRow("row.compare", (row: Row) => compare(row.changes)),
    registerForRow("row.keep", (row: Row) => actions.keep(row.changes)),
    registerForRow("row.reject", (row: Row) => actions.reject(row.changes)),
    registerForRow("row.rejectWithReason", (row: Row) => actions.rejectWithReason(row.changes)),
  );
}

function showCount(changes: Changes): Disposable {
  const item = window.createStatusBarItem("changes", StatusBarAlignment.Left);
  item.name = "Hashline Changes";
  item.tooltip = "Hashline: changes by agents, to keep or reject";
  item.command = "hashline.changes.focus";
  const onChanges = changes.onDidChange(() => {
    const count = changes.all.length;
    item.text = `$(diff) ${counted(count, "change")}`;
    if (count) {
      item.show();
    } else {
      item.hide();
    }
  });
  return Disposable.from(item, onChanges);
}
