/** Commands that turn the selected lines into a citation, rows or a plan. */

import { env, type TextDocument, type TextEditor, window, workspace } from "vscode";
import type { Range } from "vscode-languageclient";
import { fromRange } from "./convert";
import { SCHEMES, type Server } from "./server";

const NOTICE_MS = 4000;
/** The file that each untitled plan was started from. */
const origins = new WeakMap<TextDocument, string>();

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
  await env.clipboard.writeText(text);
  notify(`Copied ${text}`);
}

export async function copyRows(server: Server, { uri, range }: Lines): Promise<void> {
  const { text } = await server.request("hashline/rows", { textDocument: { uri }, range });
  await env.clipboard.writeText(text);
  notify("Copied the selection as rows");
}

export async function newPlan(server: Server, { uri, range }: Lines): Promise<void> {
  const { text } = await server.request("hashline/newPlan", { textDocument: { uri }, range });
  const plan = await workspace.openTextDocument({ language: "hashline", content: text });
  origins.set(plan, uri);
  server.notify("hashline/planOrigin", { uri: plan.uri.toString(), origin: uri });
  await window.showTextDocument(plan);
}

/** A restarted server has forgotten which folder each untitled plan belongs to. */
export function resendPlanOrigins(server: Server): void {
  for (const plan of workspace.textDocuments) {
    const origin = origins.get(plan);
    if (origin) {
      server.notify("hashline/planOrigin", { uri: plan.uri.toString(), origin });
    }
  }
}
