/** Keeping and rejecting changes, and going from one to the next. */

import { Range, Uri, window } from "vscode";
import type { Change } from "../protocol";
import { ignoringRepeats } from "../repeats";
import { activeEditor, notify } from "../selection";
import type { Server } from "../server";
import { type Changes, counted, fileOf, groupBy, linesOf } from "./changes";
import { activeComparison } from "./compare";

export class ReviewActions {
  constructor(
    private readonly server: Server,
    private readonly changes: Changes,
  ) {}

  keep(chosen: Change[]): Promise<void> {
    return this.decide("hashline.keep", chosen);
  }

  /** Asks first if several files would change, as one Undo cannot be seen to take that back. */
  async reject(chosen: Change[]): Promise<void> {
    const files = new Set(chosen.map((change) => change.uri)).size;
    const question = `Reject ${counted(chosen.length, "change")} in ${files} files?`;
    if (files < 2 || (await window.showWarningMessage(question, { modal: true }, "Reject"))) {
      await this.decide("hashline.reject", chosen);
    }
  }

  async rejectWithReason(chosen: Change[]): Promise<void> {
    const reason = await window.showInputBox({
      title: `Reject ${counted(chosen.length, "change")}`,
      prompt: "Why? The agent is told with its next result.",
      ignoreFocusOut: true,
    });
    if (reason !== undefined) {
      await this.decide("hashline.reject", chosen, reason.trim() || undefined);
    }
  }

  /** The changes on the selected lines. */
  async selected(): Promise<Change[]> {
    const { document, selection } = activeEditor();
    const { start, end } = selection;
    // A selection of whole lines ends at the start of the next one.
    const lastSelected = end.line > start.line && end.character === 0 ? end.line - 1 : end.line;
    const chosen = ((await this.changes.inDocument(document)) ?? []).filter((change) => {
      const { first, last } = linesOf(change, document);
      return first <= lastSelected && last >= start.line;
    });
    // A created file covers every line, and rejecting it removes the file.
    const edits = chosen.filter((change) => change.kind === "edit");
    return required(edits.length ? edits : chosen, "There is no change at the cursor.");
  }

  /** A file's changes, or in its comparison those that are shown. The default is the active file. */
  inFile(given: unknown): Change[] {
    const file = given instanceof Uri ? given : activeEditor().document.uri;
    const shown = activeComparison();
    const session = shown?.uri === file.toString() ? shown.session : undefined;
    const chosen = this.changes.inFile(file).filter((each) => !session || each.session === session);
    return required(chosen, "This file has no changes to review.");
  }

  /** Goes on into the next file, and from the last change round to the first. */
  async goTo(direction: "next" | "previous"): Promise<void> {
    const editor = window.activeTextEditor;
    const uri = editor?.document.uri.toString() ?? "";
    const cursor = editor?.selection.active.line ?? 0;
    const all = this.changes.all.filter((change) => change.kind !== "remove");
    const here = (editor && (await this.changes.inDocument(editor.document))) ?? [];
    const lines = (change: Change) => linesOf(change, (editor ?? activeEditor()).document);
    const target =
      direction === "next"
        ? (here.find((each) => lines(each).first > cursor) ??
          all.find((each) => each.uri > uri) ??
          all[0])
        : (here.findLast((each) => lines(each).last < cursor) ??
          all.findLast((each) => each.uri < uri) ??
          all.at(-1));
    if (!target) {
      return notify("There are no changes to go to");
    }
    const { line } = target.range.start;
    await window.showTextDocument(fileOf(target), { selection: new Range(line, 0, line, 0) });
    const position = all.findIndex((each) => each.id === target.id && each.uri === target.uri) + 1;
    notify(`Change ${position} of ${all.length}, by ${target.session}`);
  }

  /** Sends ids, not a filter, so that a change which has not been shown yet stays on the list. */
  private decide(command: "hashline.keep" | "hashline.reject", chosen: Change[], reason?: string) {
    const key = chosen.map(({ workspace, id }) => `${workspace} ${id}`).join();
    return ignoringRepeats(key, async () => {
      for (const [workspace, inWorkspace] of groupBy(chosen, (change) => change.workspace)) {
        const ids = inWorkspace.map((change) => change.id);
        if ((await this.server.execute(command, { workspace, ids, reason })).error) {
          break; // The server has shown why.
        }
      }
      await this.changes.reload([...new Set(chosen.map((change) => change.uri))]);
    });
  }
}

function required(chosen: Change[], otherwise: string): Change[] {
  if (!chosen.length) {
    throw new Error(otherwise);
  }
  return chosen;
}
