import assert from "node:assert/strict";
import { test } from "node:test";
import { rebase } from "../src/editing/rebase";

function edit(line: number, character: number, endLine: number, newText: string) {
  const end = { line: endLine, character: endLine === line ? character : 0 };
  return { range: { start: { line, character }, end }, newText };
}

/** Every text of up to `length` lines, each "a" or "b", so that most lines have twins. */
function texts(length: number): string[][] {
  return length
    ? [
        [],
        ...texts(length - 1).flatMap((rest) => [
          ["a", ...rest],
          ["b", ...rest],
        ]),
      ]
    : [[]];
}

/** How many lines are removed at one place, and which are put there. */
const TYPING: [number, string[]][] = [
  [1, []],
  [2, []],
  [1, ["new"]],
  [1, ["split", "line"]],
  ...texts(2).map((lines): [number, string[]] => [0, lines]),
];

test("an edit lands on its own line or is declined, wherever someone typed", () => {
  let landed = 0;
  for (const old of texts(5)) {
    for (let at = 0; at <= old.length; at++) {
      for (const [removed, typed] of TYPING) {
        const now = old.toSpliced(at, removed, ...typed);
        const origins = [...old.keys()].toSpliced(at, removed, ...typed.map(() => -1));
        for (const line of old.keys()) {
          const [moved] = rebase([edit(line, 0, line + 1, "new\n")], old, now) ?? [];
          if (moved) {
            assert.equal(origins[moved.range.start.line], line, `${old} became ${now}`);
            landed++;
          }
        }
      }
    }
  }
  assert.ok(landed > 1000);
});

test("edits on both sides of the typing are kept, and those below it move", () => {
  const edits = [edit(0, 1, 0, "!"), edit(2, 0, 3, "")];
  const rebased = rebase(edits, ["a", "b", "c", ""], ["a", "b1", "b2", "c", ""]);
  assert.deepEqual(rebased, [edit(0, 1, 0, "!"), edit(3, 0, 4, "")]);
});

test("one edit inside a line that was typed in declines them all", () => {
  const edits = [edit(0, 1, 0, "!"), edit(1, 0, 1, "# ")];
  assert.equal(rebase(edits, ["a", "b", ""], ["a", "bb", ""]), undefined);
});
