/** Marks the agents' changes in the text, the gutter and the overview ruler. */

import {
  DecorationRangeBehavior,
  type DecorationRenderOptions,
  Disposable,
  OverviewRulerLane,
  Range,
  type TextDocument,
  type TextEditor,
  ThemeColor,
  Uri,
  window,
  workspace,
} from "vscode";
import type { Change } from "../protocol";
import { type Changes, isDeletion, linesOf } from "./changes";

type Styles = ReturnType<typeof createStyles>;

export function showMarks(changes: Changes, extension: Uri): Disposable {
  const styles = createStyles(extension);

  async function draw(editor: TextEditor): Promise<void> {
    const { document } = editor;
    const isOn = workspace.getConfiguration("hashline.review").get("marks");
    // A diff editor, which has no column, has colours of its own.
    const listed = isOn && editor.viewColumn ? await changes.inDocument(document) : [];
    // While someone types, the marks move with the text. The server reports the next pause.
    if (listed) {
      const marks = listed.flatMap((change) => marksOf(change, document));
      for (const [name, style] of Object.entries(styles)) {
        const ranges = marks.filter(([each]) => each === name).map(([, range]) => range);
        editor.setDecorations(style, ranges);
      }
    }
  }

  const drawAll = () => Promise.all(window.visibleTextEditors.map(draw));
  return Disposable.from(
    ...Object.values(styles),
    changes.onDidChange(drawAll),
    window.onDidChangeVisibleTextEditors(drawAll),
    workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("hashline.review") && drawAll(),
    ),
  );
}

function createStyles(extension: Uri) {
  const style = (options: DecorationRenderOptions) =>
    window.createTextEditorDecorationType({
      isWholeLine: true,
      rangeBehavior: DecorationRangeBehavior.ClosedClosed,
      ...options,
    });
  const color = (name: string) => new ThemeColor(`hashline.${name}`);
  const icon = (name: string) => ({
    gutterIconPath: Uri.joinPath(extension, "icons", `${name}.svg`),
    gutterIconSize: "contain",
  });
  const ruler = (name: string) => ({
    overviewRulerColor: color(name),
    overviewRulerLane: OverviewRulerLane.Center,
  });
  const rule = { borderStyle: "dashed", borderColor: color("changeMark"), ...ruler("changeMark") };
  return {
    pendingLines: style({ backgroundColor: color("changeBackground"), ...ruler("changeMark") }),
    touchedLines: style({ backgroundColor: color("touchedBackground"), ...ruler("touchedMark") }),
    pendingIcon: style(icon("changed")),
    touchedIcon: style(icon("touched")),
    deletedAbove: style({ ...rule, borderWidth: "1px 0 0 0", ...icon("deleted-above") }),
    deletedBelow: style({ ...rule, borderWidth: "0 0 1px 0", ...icon("deleted-below") }),
  };
}

function marksOf(change: Change, document: TextDocument): [keyof Styles, Range][] {
  const { first, last } = linesOf(change, document);
  const top = new Range(first, 0, first, 0);
  if (isDeletion(change)) {
    return [[first < change.range.start.line ? "deletedBelow" : "deletedAbove", top]];
  }
  // Only the first line gets an icon, as an icon takes the click that would set a breakpoint.
  const icon: [keyof Styles, Range] = [`${change.state}Icon`, top];
  if (change.kind !== "edit") {
    return [icon]; // A tint over a whole file would say nothing.
  }
  return [icon, [`${change.state}Lines`, top.union(document.lineAt(last).range)]];
}
