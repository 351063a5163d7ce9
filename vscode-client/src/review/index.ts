/** Review: shows what the agents changed, and lets the user keep or reject it. */

import { Disposable, StatusBarAlignment, type Uri, window } from "vscode";
import { register, registerForRow } from "../commands";
import type { Server } from "../server";
import { type Row, showChanges } from "../views/changes";
import { ReviewActions } from "./actions";
import { Changes, counted } from "./changes";
import { showComments } from "./comments";
import { compare, provideComparisons } from "./compare";
import { showLenses } from "./lenses";
import { showMarks } from "./marks";

export function registerReview(server: Server, extension: Uri): Disposable {
  const changes = new Changes(server);
  const actions = new ReviewActions(server, changes);
  const inFile = (verb: "keep" | "reject") => async (file: unknown) =>
    actions.decide(verb, await actions.inFile(file));
  // Another worktree's changes are decided in its own row of the view.
  const all = () => ({ changes: changes.all.filter((change) => !change.worktree) });
  return Disposable.from(
    changes,
    showMarks(changes, extension),
    showLenses(changes),
    showChanges(server, changes),
    showCount(changes),
    showComments(server),
    provideComparisons(server, changes),
    register("changes.next", () => actions.goTo("next")),
    register("changes.previous", () => actions.goTo("previous")),
    register("changes.keep", () => actions.decideSelected("keep", false)),
    register("changes.reject", () => actions.decideSelected("reject", false)),
    register("changes.keepAndNext", () => actions.decideSelected("keep", true)),
    register("changes.rejectAndNext", () => actions.decideSelected("reject", true)),
    register("changes.rejectWithReason", async () =>
      actions.rejectWithReason(await actions.selected()),
    ),
    register("changes.compare", async (file: unknown) => compare(await actions.inFile(file))),
    register("changes.keepFile", inFile("keep")),
    register("changes.rejectFile", inFile("reject")),
    register("changes.keepAll", () => actions.decide("keep", all())),
    register("changes.rejectAll", () => actions.decide("reject", all())),
    registerForRow("row.compare", (row: Row) => compare(row, row.within)),
    registerForRow("row.keep", (row: Row) => actions.decide("keep", row)),
    registerForRow("row.reject", (row: Row) => actions.decide("reject", row)),
    registerForRow("row.stage", (row: Row) => actions.decide("stage", row)),
    registerForRow("row.rejectWithReason", (row: Row) => actions.rejectWithReason(row)),
    // The server asks only about what the person has just done, so the question is a dialog.
    server.onRequest("window/showMessageRequest", async ({ message, actions = [] }) => {
      const [first = "", ...rest] = message.split(/(?<=\.) (?=[A-Z\d])/);
      const options = { modal: true, detail: rest.join(" ") };
      return (await window.showWarningMessage(first, options, ...actions)) ?? null;
    }),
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
