/** Previewing a plan in the diff editor, and applying it. */

import { commands, type TextDocumentContentProvider, Uri, window } from "vscode";
import type { Server } from "./server";

export const PREVIEW_SCHEME = "hashline-preview";

/** The read-only texts on both sides of a preview. */
export class PreviewTexts implements TextDocumentContentProvider {
  private readonly texts = new Map<string, string>();
  private count = 0;

  /** The URI ends in the file's name, which gives the text its language. */
  add(name: string, text: string): Uri {
    const query = String(++this.count);
    this.texts.set(query, text);
    return Uri.from({ scheme: PREVIEW_SCHEME, path: `/${name.replace(/^\/+/, "")}`, query });
  }

  provideTextDocumentContent(uri: Uri): string | undefined {
    return this.texts.get(uri.query);
  }
}

export async function previewPlan(server: Server, texts: PreviewTexts, plan: Uri): Promise<void> {
  const { files } = await preview(server, plan);
  const changes = files.map(({ uri, name, before, after }) => ({
    name,
    file: Uri.parse(uri),
    sides: [texts.add(name, before), texts.add(name, after)],
  }));
  const [first] = changes;
  if (!first) {
    void window.showInformationMessage("This plan has nothing left to change.");
  } else if (changes.length === 1) {
    await commands.executeCommand("vscode.diff", ...first.sides, `Preview: ${first.name}`);
  } else {
    const resources = changes.map(({ file, sides }) => [file, ...sides]);
    await commands.executeCommand("vscode.changes", "Preview", resources);
  }
}

/** The server tells the user how it went. */
export async function applyPlan(server: Server, plan: Uri): Promise<void> {
  // If the preview fails, apply anyway: the server then shows why it refuses the plan.
  const unverified = await preview(server, plan).then(
    (found) => found.unverified,
    () => 0,
  );
  const trust = unverified > 0;
  if (!trust || (await confirmUnverified())) {
    await server.execute("hashline.apply", { uri: plan.toString(), trust });
  }
}

function preview(server: Server, plan: Uri) {
  return server.request("hashline/preview", { textDocument: { uri: plan.toString() } });
}

async function confirmUnverified(): Promise<boolean> {
  const detail =
    "Their hashes match the current text, but Hashline has no record of the text that the plan's " +
    "author saw. Preview the plan to check where they land.";
  const question = "Some of this plan's anchors are unverified.";
  return Boolean(
    await window.showWarningMessage(question, { modal: true, detail }, "Apply Anyway"),
  );
}
