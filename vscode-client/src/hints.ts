/**
 * Anchors at the ends of lines, and the commands that choose where they show.
 *
 * An inlay hint takes room in its line, so it can make the line wrap. A decoration does not, and so
 * the server's end-of-line hints are drawn as decorations. The other styles stay inlay hints.
 */

import {
  ConfigurationTarget,
  DecorationRangeBehavior,
  Disposable,
  Hover,
  type InlayHint,
  languages,
  MarkdownString,
  type Position,
  Range,
  type TextDocument,
  type TextEditor,
  ThemeColor,
  window,
  workspace,
} from "vscode";
import type { Span } from "./protocol";
import { SCHEMES, type Server } from "./server";

/** How far beyond the visible lines hints are drawn, so that they are there on scrolling. */
const MARGIN_LINES = 100;
/** Finding the cited lines costs more than hints do, so it waits for a pause in typing. */
const PAUSE_MS = 300;

interface Known {
  version: number;
  /** By line. VS Code asks for one range at a time: one for each editor, and between folds. */
  labels: Map<number, string>;
  /** The lines that show their anchor even while they are not selected. Null for all. */
  cited: Span[] | null;
  timer?: NodeJS.Timeout;
}

export class EndHints implements Disposable {
  private readonly style = window.createTextEditorDecorationType({
    // This keeps a hint after the line's end, even if it is placed a few keystrokes late.
    isWholeLine: true,
    rangeBehavior: DecorationRangeBehavior.ClosedClosed,
    after: { color: new ThemeColor("hashline.hintForeground"), margin: "0 0 0 3ch" },
  });
  private known = new WeakMap<TextDocument, Known>();
  private readonly subscriptions = Disposable.from(
    this.style,
    window.onDidChangeVisibleTextEditors(() => this.drawAll()),
    window.onDidChangeTextEditorSelection(({ textEditor }) => this.draw(textEditor)),
    workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("editor.inlayHints") && this.drawAll(),
    ),
    languages.registerHoverProvider(
      SCHEMES.map((scheme) => ({ scheme })),
      { provideHover: (document, position) => this.explain(document, position) },
    ),
  );

  constructor(private readonly citedLines: (uri: string) => Promise<Span[] | null>) {}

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
    if (hints && areHintsShown(document) && document.version === version) {
      this.remember(document, range, hints.filter(isAtEnd));
    }
    const editors = editorsOf(document);
    if (editors.length && editors.every(isEmbedded)) {
      return [];
    }
    return areHintsShown(document) ? hints?.filter((hint) => !isAtEnd(hint)) : hints;
  }

  private remember(document: TextDocument, range: Range, hints: InlayHint[]): void {
    const { version } = document;
    const known: Known = this.known.get(document) ?? { version, labels: new Map(), cited: [] };
    this.known.set(document, known);
    if (known.version !== version) {
      known.version = version;
      known.labels.clear();
    }
    for (let line = range.start.line; line <= range.end.line; line++) {
      known.labels.delete(line);
    }
    for (const { position, label } of hints) {
      known.labels.set(position.line, String(label));
    }
    this.drawAll();
    clearTimeout(known.timer);
    if (hints.length) {
      known.timer = setTimeout(async () => {
        known.cited = await this.citedLines(document.uri.toString()).catch(() => known.cited);
        this.drawAll();
      }, PAUSE_MS);
    }
  }

  private drawAll(): void {
    for (const editor of window.visibleTextEditors) {
      this.draw(editor);
    }
  }

  private draw(editor: TextEditor): void {
    const known = this.known.get(editor.document);
    if (known && known.version !== editor.document.version && areHintsShown(editor.document)) {
      return; // What is drawn moves with the text until the next answer.
    }
    const decorations = this.shownIn(editor).map(([line, contentText]) => ({
      range: new Range(line, 0, line, 1),
      renderOptions: { after: { contentText } },
    }));
    editor.setDecorations(this.style, decorations);
  }

  /** The lines that have an anchor after them, each with that anchor. */
  private shownIn(editor: TextEditor): [number, string][] {
    const { document, selections, visibleRanges } = editor;
    const known = this.known.get(document);
    if (known?.version !== document.version || isEmbedded(editor) || !areHintsShown(document)) {
      return [];
    }
    const near = visibleRanges.map(
      ({ start, end }): Span => [start.line - MARGIN_LINES, end.line + MARGIN_LINES],
    );
    const wanted = known.cited ? [...known.cited, ...selections.map(spanOf)] : near;
    return [...known.labels].filter(
      ([line]) =>
        isIn(near, line) && isIn(wanted, line) && !document.lineAt(line).isEmptyOrWhitespace,
    );
  }

  private explain(document: TextDocument, position: Position): Hover | undefined {
    const { end } = document.lineAt(position).range;
    const shown = position.isEqual(end)
      ? editorsOf(document).flatMap((each) => this.shownIn(each))
      : [];
    const label = shown.find(([line]) => line === end.line)?.[1];
    return label ? new Hover(explanation(label), new Range(end, end)) : undefined;
  }
}

/** What an anchor is, with links to the commands that hide and show them. */
export function explanation(anchor: string): MarkdownString {
  const text = new MarkdownString(
    `\`${anchor}\` is a Hashline anchor: a line's number and a hash of its text. Plans, citations ` +
      "and agents name lines by it. It is not in the file.\n\n" +
      "[Hide or show anchors](command:hashline.hints.toggle) · " +
      "[On all lines, or not](command:hashline.hints.toggleAll)",
  );
  text.isTrusted = { enabledCommands: ["hashline.hints.toggle", "hashline.hints.toggleAll"] };
  return text;
}

function editorsOf(document: TextDocument): TextEditor[] {
  return window.visibleTextEditors.filter((editor) => editor.document === document);
}

/** The sides of a diff, and peek views, have no column. */
function isEmbedded(editor: TextEditor): boolean {
  return editor.viewColumn === undefined;
}

/** A selection of whole lines ends at the start of the next one. */
function spanOf({ start, end }: Range): Span {
  return [start.line, Math.max(start.line + 1, end.line + (end.character ? 1 : 0))];
}

function isIn(spans: Span[], line: number): boolean {
  return spans.some(([start, stop]) => start <= line && line < stop);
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
  await setHints("enabled", enabled);
}

export async function toggleAllHints(): Promise<void> {
  const settings = workspace.getConfiguration("hashline.hints");
  const areHidden = settings.get("enabled") === false;
  await setHints("lines", settings.get("lines") === "all" && !areHidden ? "auto" : "all");
  if (areHidden) {
    await setHints("enabled", true);
  }
}

async function setHints(key: string, value: unknown): Promise<void> {
  const settings = workspace.getConfiguration("hashline.hints");
  const isPerWorkspace = settings.inspect(key)?.workspaceValue !== undefined;
  const { Global, Workspace } = ConfigurationTarget;
  await settings.update(key, value, isPerWorkspace ? Workspace : Global);
}
