/** Keeping, rejecting and staging changes, and going from one to the next. */

import { Range, Selection, TextEditorRevealType, Uri, window } from "vscode";
import { fromRange } from "../convert";
import type { Change, Decision } from "../protocol";
import { ignoringRepeats } from "../repeats";
import { activeEditor, notify } from "../selection";
import type { Server } from "../server";
import { type Changes, type Chosen, counted, fileOf, groupBy, linesOf } from "./changes";
import { activeComparison, compare, scopeIn } from "./compare";

type Verb = "keep" | "reject" | "stage";

export class ReviewActions {
  constructor(
    private readonly server: Server,
    private readonly changes: Changes,
  ) {}

  /** Sends the parts that were shown, so that what an agent wrote since stays on the list. */
  async decide(verb: Verb, { changes, scope, lines }: Chosen, reason?: string): Promise<boolean> {
    const key = changes.map(({ workspace, parts }) => `${workspace} ${parts}`).join();
    let isDone = false;
    await ignoringRepeats(key, async () => {
      for (const [workspace, some] of groupBy(changes, (change) => change.workspace)) {
        const parts = some.flatMap((change) => change.parts);
        const argument: Decision = { workspace, parts, ...scope, reason, confirm: true };
        const { error, staged } = await this.server.execute(
          `hashline.${verb}`,
          verb === "reject" ? { ...argument, ...lines } : argument,
        );
        isDone = !error;
        if (error) {
          break; // The server has shown why.
        }
        if (staged) {
          notify(`Staged ${counted(staged, "change")}`);
        }
      }
      await this.changes.reload([...new Set(changes.map((change) => change.uri))]);
    });
    return isDone;
  }

  async rejectWithReason(chosen: Chosen): Promise<void> {
    const reason = await window.showInputBox({
      title: `Reject ${chosen.lines ? "these lines" : counted(chosen.changes.length, "change")}`,
      prompt: "Why? The agent is told with its next result.",
      ignoreFocusOut: true,
    });
    if (reason !== undefined) {
      await this.decide("reject", chosen, reason.trim() || undefined);
    }
  }

  async decideSelected(verb: Verb, goesOn: boolean): Promise<void> {
    if ((await this.decide(verb, await this.selected())) && goesOn) {
      await this.goTo("onward");
    }
  }

  /** The changes on the selected lines. Of a new file, a rejection takes only those lines. */
  async selected(): Promise<Chosen> {
    const { document, selection } = activeEditor();
    const { start, end } = selection;
    // A selection of whole lines ends at the start of the next one.
    const lastSelected = end.line > start.line && end.character === 0 ? end.line - 1 : end.line;
    const listed = await this.changes.inDocument(document, scopeIn(document.uri));
    const changes = (listed ?? []).filter((change) => {
      const { first, last } = linesOf(change, document);
      return first <= lastSelected && last >= start.line;
    });
    // A created file covers every line, and rejecting it removes the file.
    const edits = changes.filter((change) => change.kind === "edit");
    if (!edits.length && !selection.isEmpty && changes[0]?.kind === "create") {
      const { uri, version } = document;
      return { changes, lines: { uri: uri.toString(), range: fromRange(selection), version } };
    }
    return required(edits.length ? edits : changes, "There is no change at the cursor.");
  }

  /** A file's changes, or in its comparison those that are shown. The default is the active file. */
  async inFile(given: unknown): Promise<Chosen> {
    const file = given instanceof Uri ? given : activeEditor().document.uri;
    const scope = scopeIn(file);
    const changes = scope ? await this.changes.within(scope, file) : this.changes.inFile(file);
    return required(changes, "This file has no changes to review.");
  }

  /**
   * Goes on into the next file, and from the last change round to the first. In a comparison it
   * keeps to the turn or session that is shown. "onward" takes a change at the cursor too.
   */
  async goTo(direction: "next" | "previous" | "onward"): Promise<void> {
    const editor = window.activeTextEditor;
    const uri = editor?.document.uri.toString() ?? "";
    const cursor = (editor?.selection.active.line ?? 0) - Number(direction === "onward");
    const scope = activeComparison()?.scope;
    const workspace = editor && this.changes.inFile(editor.document.uri)[0]?.workspace;
    const listed = scope
      ? await this.changes.within(scope)
      : this.changes.all.filter((each) => !each.worktree || each.workspace === workspace);
    const all = listed.filter((change) => change.kind !== "remove");
    const here = (editor && (await this.changes.inDocument(editor.document, scope))) ?? [];
    const lines = (change: Change) => linesOf(change, (editor ?? activeEditor()).document);
    const target =
      direction === "previous"
        ? (here.findLast((each) => lines(each).last < cursor) ??
          all.findLast((each) => each.uri < uri) ??
          all.at(-1))
        : (here.find((each) => lines(each).first > cursor) ??
          all.find((each) => each.uri > uri) ??
          all[0]);
    if (!target) {
      return notify("There are no changes left to go to");
    }
    const { line } = target.range.start;
    const place = new Range(line, 0, line, 0);
    if (editor && target.uri === uri) {
      editor.selection = new Selection(place.start, place.end);
      editor.revealRange(place, TextEditorRevealType.InCenterIfOutsideViewport);
    } else if (scope) {
      await compare({ changes: [target] }, scope);
    } else {
      await window.showTextDocument(fileOf(target), { selection: place });
    }
    const position = all.findIndex((each) => each.id === target.id && each.uri === target.uri) + 1;
    notify(`Change ${position} of ${all.length}, by ${target.client}`);
  }
}

function required(changes: Change[], otherwise: string): Chosen {
  if (!changes.length) {
    throw new Error(otherwise);
  }
  return { changes };
}
