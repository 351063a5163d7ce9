/** Commands that turn the selected lines into a citation, rows or a plan. */

import {
  type Disposable,
  DocumentDropOrPasteEditKind,
  DocumentPasteEdit,
  env,
  languages,
  Position,
  Selection,
  type TextEditor,
  Uri,
  WorkspaceEdit,
  window,
  workspace,
} from "vscode";
import type { Range } from "vscode-languageclient";
import { fromRange } from "./convert";
import { SCHEMES, type Server } from "./server";

const NOTICE_MS = 4000;
let lastCitation: { text: string; source: string } | undefined;

export interface Lines {
  uri: string;
  range: Range;
}

export function activeEditor(): TextEditor {
  const editor = window.activeTextEditor;
  if (!editor || !SCHEMES.includes(editor.document.uri.scheme)) {
    throw new Error("Put the cursor in a file first.");
  }
  return editor;
}

export function selectedLines(): Lines {
  const { document, selection } = activeEditor();
  return { uri: document.uri.toString(), range: fromRange(selection) };
}

export function notify(message: string): void {
  window.setStatusBarMessage(message, NOTICE_MS);
}

export async function copyCitation(server: Server, { uri, range }: Lines): Promise<void> {
  const { text } = await server.request("hashline/citation", { textDocument: { uri }, range });
  lastCitation = { text, source: uri };
  await env.clipboard.writeText(text);
  notify(`Copied ${text}`);
}

/** In another workspace folder, a citation's path would name another file. This adjusts it. */
export function adjustPastedCitations(server: Server): Disposable {
  const kind = DocumentDropOrPasteEditKind.Text.append("hashline", "citation");
  return languages.registerDocumentPasteEditProvider(
    SCHEMES.map((scheme) => ({ scheme })),
    {
      async provideDocumentPasteEdits(document, _ranges, clipboard) {
        const copied = lastCitation;
        if (!copied || copied.text !== (await clipboard.get("text/plain")?.asString())) {
          return [];
        }
        const textDocument = { uri: document.uri.toString() };
        const { text } = await server.request("hashline/pastedCitation", {
          textDocument,
          ...copied,
        });
        return text === copied.text ? [] : [new DocumentPasteEdit(text, "Insert Citation", kind)];
      },
    },
    { providedPasteEditKinds: [kind], pasteMimeTypes: ["text/plain"] },
  );
}

export async function copyRows(server: Server, { uri, range }: Lines): Promise<void> {
  const { text } = await server.request("hashline/rows", { textDocument: { uri }, range });
  await env.clipboard.writeText(text);
  notify("Copied the selection as rows");
}

/** The plan is unsaved but has a path, which keeps it in its folder through a reload. */
export async function newPlan(server: Server, { uri, range }: Lines): Promise<void> {
  const plan = await server.request("hashline/newPlan", { textDocument: { uri }, range });
  const document = await workspace.openTextDocument(
    Uri.parse(plan.uri).with({ scheme: "untitled" }),
  );
  const edit = new WorkspaceEdit();
  edit.insert(document.uri, new Position(0, 0), plan.text);
  await workspace.applyEdit(edit);
  const { end } = document.lineAt(document.lineCount - 2).range;
  await window.showTextDocument(document, { selection: new Selection(end, end) });
}
