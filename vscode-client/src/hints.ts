/**
 * Anchors at the ends of lines, and the command that turns hints on and off.
 *
 * An inlay hint takes room in its line, so it can make the line wrap. A decoration does not, and so
 * the server's end-of-line hints are drawn as decorations. The other styles stay inlay hints.
 */

import {
  ConfigurationTarget,
  DecorationRangeBehavior,
  Disposable,
  type InlayHint,
  Range,
  type TextDocument,
  type TextEditor,
  ThemeColor,
  window,
  workspace,
} from "vscode";
import type { Server } from "./server";

/** How far beyond the visible lines hints are drawn, so that they are there on scrolling. */
const MARGIN_LINES = 100;

export class EndHints implements Disposable {
  private readonly style = window.createTextEditorDecorationType({
    // This keeps a hint after the line's end, even if it is placed a few keystrokes late.
    isWholeLine: true,
    rangeBehavior: DecorationRangeBehavior.ClosedClosed,
    after: { color: new ThemeColor("hashline.hintForeground"), margin: "0 0 0 3ch" },
  });
  /** By line. VS Code asks for one range at a time: one for each editor, and between folds. */
  private known = new WeakMap<TextDocument, { version: number; labels: Map<number, string> }>();
  private readonly subscriptions = Disposable.from(
    this.style,
    window.onDidChangeVisibleTextEditors(() => this.drawAll()),
    workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("editor.inlayHints") && this.drawAll(),
    ),
  );

  dispose(): void {
    this.subscriptions.dispose();
  }

  clear(): void {
    this.known = new WeakMap();
    this.drawAll();
  }

  /** Draws the end-of-line hints of a range, and returns the others for VS Code to draw. */
  async take(
    document: TextDocument,
    range: Range,
    ask: () => Promise<InlayHint[] | null | undefined>,
  ) {
    const { version } = document;
    const hints = await ask();
    if (!hints || !areHintsShown(document)) {
      return hints;
    }
    if (document.version === version) {
      const known = this.known.get(document);
      const labels = known?.version === version ? known.labels : new Map<number, string>();
      for (let line = range.start.line; line <= range.end.line; line++) {
        labels.delete(line);
      }
      for (const { position, label } of hints.filter(isAtEnd)) {
        labels.set(position.line, String(label));
      }
      this.known.set(document, { version, labels });
      this.drawAll();
    }
    return hints.filter((hint) => !isAtEnd(hint));
  }

  private drawAll(): void {
    for (const editor of window.visibleTextEditors) {
      this.draw(editor);
    }
  }

  private draw(editor: TextEditor): void {
    const { document, visibleRanges } = editor;
    const known = areHintsShown(document) ? this.known.get(document) : undefined;
    if (known && known.version !== document.version) {
      return; // What is drawn moves with the text until the next answer.
    }
    const isNear = (line: number) =>
      visibleRanges.some(
        ({ start, end }) => line >= start.line - MARGIN_LINES && line <= end.line + MARGIN_LINES,
      );
    const decorations = [...(known?.labels ?? [])]
      .filter(([line]) => isNear(line) && !document.lineAt(line).isEmptyOrWhitespace)
      .map(([line, contentText]) => ({
        range: new Range(line, 0, line, 1),
        renderOptions: { after: { contentText } },
      }));
    editor.setDecorations(this.style, decorations);
  }
}

/** With VS Code's "offUnlessPressed", hints stay inlay hints, as only it knows what is pressed. */
function areHintsShown(document: TextDocument): boolean {
  const mode = workspace.getConfiguration("editor.inlayHints", document).get("enabled");
  return !String(mode).startsWith("off");
}

function isAtEnd(hint: InlayHint): boolean {
  return hint.paddingLeft === true;
}

/** Asks the server for the new value, as only it knows what `hashline.toml` says. */
export async function toggleHints(server: Server): Promise<void> {
  const uri = window.activeTextEditor?.document.uri.toString();
  const { enabled } = await server.execute("hashline.toggleHints", { uri });
  const settings = workspace.getConfiguration("hashline.hints");
  const isPerWorkspace = settings.inspect("enabled")?.workspaceValue !== undefined;
  const { Global, Workspace } = ConfigurationTarget;
  await settings.update("enabled", enabled, isPerWorkspace ? Workspace : Global);
}
