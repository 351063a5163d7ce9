/**
 * Saves a document exactly as it is, and tells the server for which documents that is possible.
 *
 * VS Code can skip its on-save steps, such as formatting, only for the active editor. Any other
 * clean file that has such steps is better written on disk, from where VS Code reloads it.
 */

import { commands, Disposable, type TextDocument, workspace } from "vscode";
import type { Server } from "../server";
import { activeTab, allTabs, editedIn, isUnsaved, onDidChangeTabs } from "../tabs";

const ON_SAVE_SWITCHES = [
  "editor.formatOnSave",
  "files.insertFinalNewline",
  "files.trimFinalNewlines",
  "files.trimTrailingWhitespace",
];

/** Leaves the document unsaved if saving would change it. */
export async function saveUnformatted(server: Server, document: TextDocument): Promise<void> {
  if (!isUnsaved(document) || document.isUntitled) {
    return;
  }
  if (isActive(document)) {
    // Such a save is not announced to extensions, and the server may have a merge to finish.
    const textDocument = { uri: document.uri.toString() };
    await server.request("textDocument/willSaveWaitUntil", { textDocument, reason: 1 });
  }
  if (isActive(document)) {
    await commands.executeCommand("workbench.action.files.saveWithoutFormatting");
  } else if (!hasOnSaveSteps(document)) {
    await document.save();
  }
}

/** Keeps the server's list of the documents that must be written through the editor. */
export function reportWritable(server: Server): Disposable {
  let reported: string | undefined;

  function report(): void {
    const inTabs = new Set(allTabs().map((tab) => editedIn(tab)?.toString()));
    const isSavable = (each: TextDocument) =>
      inTabs.has(each.uri.toString()) && (isActive(each) || !hasOnSaveSteps(each));
    const uris = workspace.textDocuments
      .filter((each) => each.uri.scheme === "file" && (isUnsaved(each) || isSavable(each)))
      .map((each) => each.uri.toString());
    if (reported !== uris.join(" ")) {
      reported = uris.join(" ");
      server.notify("hashline/writable", { uris });
    }
  }

  return Disposable.from(
    server.onDidChange(() => {
      reported = undefined;
      report();
    }),
    onDidChangeTabs(report),
    workspace.onDidOpenTextDocument(report),
    workspace.onDidChangeConfiguration(report),
    // A change with no content is the document becoming dirty or clean.
    workspace.onDidChangeTextDocument(({ contentChanges }) => contentChanges.length || report()),
  );
}

function isActive({ uri }: TextDocument): boolean {
  return editedIn(activeTab())?.toString() === uri.toString();
}

function hasOnSaveSteps(document: TextDocument): boolean {
  const settings = workspace.getConfiguration(undefined, document);
  const actions = Object.values(settings.get<object>("editor.codeActionsOnSave") ?? {});
  return (
    ON_SAVE_SWITCHES.some((key) => settings.get(key)) ||
    actions.some((when) => when && when !== "never")
  );
}
