/** Moves edits that were made for an older text past what has been typed since. */

import type { TextEdit } from "vscode-languageclient";

/**
 * The edits for the lines `now`, or undefined if they touch a line that has changed.
 *
 * All that lies between the equal start and the equal end of the two texts counts as changed. Where
 * those overlap, as when a line is added or removed among its twins, so does the overlap: the typing could
 * have been anywhere in it.
 */
export function rebase(edits: TextEdit[], old: string[], now: string[]): TextEdit[] | undefined {
  const head = equalCount(old, now);
  if (head === old.length && head === now.length) {
    return edits;
  }
  const tail = equalCount(old.toReversed(), now.toReversed());
  const overlap = Math.max(0, head + tail - Math.min(old.length, now.length));
  const isAbove = (edit: TextEdit) => lineAfter(edit) <= head - overlap;
  const isBelow = (edit: TextEdit) => edit.range.start.line >= old.length - tail + overlap;
  if (!edits.every((edit) => isAbove(edit) || isBelow(edit))) {
    return undefined;
  }
  return edits.map((edit) => (isAbove(edit) ? edit : shifted(edit, now.length - old.length)));
}

function equalCount(a: string[], b: string[]): number {
  const firstDifferent = a.findIndex((line, index) => line !== b[index]);
  return firstDifferent < 0 ? a.length : firstDifferent;
}

/** The first line that the edit leaves alone. */
function lineAfter({ range: { end }, newText }: TextEdit): number {
  const endsInsideLine = end.character > 0 || (newText !== "" && !newText.endsWith("\n"));
  return end.line + (endsInsideLine ? 1 : 0);
}

function shifted({ range: { start, end }, newText }: TextEdit, by: number): TextEdit {
  const range = {
    start: { ...start, line: start.line + by },
    end: { ...end, line: end.line + by },
  };
  return { range, newText };
}
