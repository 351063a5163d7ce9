/** The Structural Map view: the active file's outline, from the shared cache. */

import {
  Disposable,
  type TextDocument,
  ThemeIcon,
  TreeItemCollapsibleState,
  window,
  workspace,
} from "vscode";
import { toRange } from "../convert";
import type { MapSymbol } from "../protocol";
import { copyCitation } from "../selection";
import { SCHEMES, type Server } from "../server";
import { type Content, described, folderLabel, type Node, ServerView } from "./view";

const TYPING_PAUSE_MS = 300;

/** Kinds that have no `symbol-KIND` icon of their own. */
const ICONS: Record<string, string> = {
  element: "symbol-field",
  extension: "symbol-class",
  heading: "symbol-string",
  impl: "symbol-class",
  index: "symbol-key",
  macro: "symbol-snippet",
  rule: "symbol-class",
  table: "symbol-struct",
  test: "beaker",
  trait: "symbol-interface",
  trigger: "symbol-event",
  type: "symbol-type-parameter",
  variant: "symbol-enum-member",
  view: "symbol-struct",
};

/** A symbol, with the version of the document that its range refers to. */
export interface Target {
  uri: string;
  version: number;
  symbol: Pick<MapSymbol, "range" | "selectionRange">;
}

export interface SymbolNode extends Node {
  target: Target;
}

export function showMap(server: Server): Disposable {
  const view = new ServerView("hashline.map", server, () => load(server), { poll: false });
  return Disposable.from(
    view,
    window.onDidChangeActiveTextEditor(() => view.refresh()),
    workspace.onDidChangeTextDocument(({ document }) => {
      if (document === window.activeTextEditor?.document) {
        view.refresh(TYPING_PAUSE_MS);
      }
    }),
  );
}

export async function revealSymbol(target: Target): Promise<void> {
  const { start } = toRange(target.symbol.selectionRange);
  const selection = toRange({ start, end: start });
  await window.showTextDocument(mappedDocument(target), { selection });
}

export function copySymbolCitation(server: Server, { target }: SymbolNode): Promise<void> {
  if (mappedDocument(target).version !== target.version) {
    throw new Error("The file has changed since this map was drawn. Try again.");
  }
  return copyCitation(server, { uri: target.uri, range: target.symbol.range });
}

function mappedDocument({ uri }: Target): TextDocument {
  const document = workspace.textDocuments.find((each) => each.uri.toString() === uri);
  if (!document) {
    throw new Error("This map's file has been closed.");
  }
  return document;
}

async function load(server: Server): Promise<Content> {
  const document = window.activeTextEditor?.document;
  if (!document || !SCHEMES.includes(document.uri.scheme)) {
    return { nodes: [], message: "Open a file to see its map." };
  }
  const source = { uri: document.uri.toString(), version: document.version };
  const map = await server.request("hashline/map", { textDocument: { uri: source.uri } });
  if (!map) {
    return { nodes: [], message: "There is no map for this kind of file." };
  }
  const nodes = [...importNodes(map.imports), ...symbolNodes(map.symbols, source)];
  const description = described(
    document.uri.scheme === "file" && folderLabel(source.uri),
    document.uri.path.split("/").at(-1),
  );
  if (map.partial) {
    return { nodes, description, message: "This file did not parse fully: the map is partial." };
  }
  return { nodes, description, message: nodes.length ? undefined : "This file has no symbols." };
}

function importNodes(imports: string[]): Node[] {
  const group: Node = {
    label: "imports",
    description: String(imports.length),
    iconPath: new ThemeIcon("package"),
    collapsibleState: TreeItemCollapsibleState.Collapsed,
    children: imports.map((label) => ({ label, iconPath: new ThemeIcon("symbol-module") })),
  };
  return imports.length ? [group] : [];
}

function symbolNodes(symbols: MapSymbol[], source: Omit<Target, "symbol">): SymbolNode[] {
  return symbols.map(({ name, kind, signature, anchor, range, selectionRange, children }) => {
    const target = { ...source, symbol: { range, selectionRange } };
    return {
      target,
      label: name,
      description: anchor,
      tooltip: signature || name,
      iconPath: new ThemeIcon(ICONS[kind] ?? `symbol-${kind}`),
      contextValue: "symbol",
      command: { command: "hashline.map.reveal", title: "Go to Symbol", arguments: [target] },
      collapsibleState: children.length ? TreeItemCollapsibleState.Expanded : undefined,
      children: symbolNodes(children, source),
    };
  });
}
