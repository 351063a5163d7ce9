/** Makes the server's edits in the editor, even while someone types, and saves what was clean. */

import { Disposable, type TextDocument, Uri, WorkspaceEdit, workspace } from "vscode";
import {
  CreateFile,
  DeleteFile,
  RenameFile,
  TextDocumentEdit,
  type TextEdit,
} from "vscode-languageclient";
import { toRange } from "../convert";
import type { EditRequest, EditResult } from "../protocol";
import type { Server } from "../server";
import { isUnsaved } from "../tabs";
import { rebase } from "./rebase";
import { reportWritable, saveUnformatted } from "./saving";

/** An existing document that the request edits or removes. */
interface Target {
  uri: string;
  document: TextDocument;
  /** The text that the edits were made for. */
  oldLines: string[];
  edits: TextEdit[];
  isRemoved: boolean;
  wasClean?: boolean;
}

const CHANGED: EditResult = { applied: false, changed: true, failureReason: "the text changed" };
/**
 * VS Code trims an edit of the active editor that has no label, and forgets its version as it does.
 * A key that is pressed meanwhile would then put the edit on other lines.
 */
const VERSIONED = { label: "Hashline", needsConfirmation: false };
let fileOperationsRunning = 0;

/** The server has already dealt with what cites a file that it renames itself. */
export function isServerRenaming(): boolean {
  return fileOperationsRunning > 0;
}

export function handleEdits(server: Server): Disposable {
  return Disposable.from(
    reportWritable(server),
    server.onRequest("hashline/applyEdit", (request) => applyEdit(server, request)),
    server.onRequest("hashline/isModified", async ({ uri }) => {
      const document = workspace.textDocuments.find((each) => each.uri.toString() === uri);
      return { modified: document && isUnsaved(document) };
    }),
    server.onRequest("hashline/save", async ({ uri }) => {
      const document = await workspace.openTextDocument(Uri.parse(uri));
      await saveUnformatted(server, document);
      return { saved: !isUnsaved(document) };
    }),
  );
}

/**
 * Texts and files are changed in separate steps. VS Code reports only that an edit failed, and in
 * one step a keystroke (safe to retry) could not be told from a failed rename (the texts are edited).
 */
async function applyEdit(server: Server, request: EditRequest): Promise<EditResult> {
  const deadline = Date.now() + request.timeoutMs;
  const targets = await targetsOf(request);
  const refusal = await editTexts(targets, deadline);
  if (refusal) {
    return refusal;
  }
  if (!(await changeFiles(request))) {
    // Some of it may have been made, which the server takes from a `failedChange` above 0.
    const failureReason = "VS Code could not create, rename or remove a file";
    return { applied: false, failedChange: 1, failureReason };
  }
  const result = { applied: true, versions: {} as Record<string, number>, unsaved: [] as string[] };
  for (const target of targets.filter(({ isRemoved }) => !isRemoved)) {
    const newUri = request.documentChanges
      .filter(RenameFile.is)
      .find(({ oldUri }) => oldUri === target.uri)?.newUri;
    const document = newUri ? await workspace.openTextDocument(Uri.parse(newUri)) : target.document;
    result.versions[newUri ?? target.uri] = document.version;
    if (request.save && target.wasClean) {
      await saveUnformatted(server, document);
    }
    if (isUnsaved(document)) {
      result.unsaved.push(newUri ?? target.uri);
    }
  }
  return result;
}

function targetsOf(request: EditRequest): Promise<Target[]> {
  const { documentChanges, texts } = request;
  const created = documentChanges.filter(CreateFile.is).map(({ uri }) => uri);
  const removed = documentChanges.filter(DeleteFile.is).map(({ uri }) => uri);
  const existing = Object.entries(texts).filter(([uri]) => !created.includes(uri));
  return Promise.all(
    existing.map(async ([uri, text]) => ({
      uri,
      document: await workspace.openTextDocument(Uri.parse(uri)),
      oldLines: text.split("\n"),
      edits: editsOf(request, uri),
      isRemoved: removed.includes(uri),
    })),
  );
}

function editsOf({ documentChanges }: EditRequest, uri: string): TextEdit[] {
  return documentChanges
    .filter(TextDocumentEdit.is)
    .flatMap(({ textDocument, edits }) => (textDocument.uri === uri ? (edits as TextEdit[]) : []));
}

/** Edits all the texts or none, and returns why not. VS Code declines if a key is pressed meanwhile. */
async function editTexts(targets: Target[], deadline: number): Promise<EditResult | undefined> {
  const versions = () => targets.map(({ document }) => document.version).join();
  while (Date.now() < deadline) {
    const edit = rebasedEdit(targets);
    if (!edit) {
      break;
    }
    for (const target of targets) {
      target.wasClean = !isUnsaved(target.document);
    }
    const before = versions();
    if (!edit.size || (await workspace.applyEdit(edit))) {
      return undefined;
    }
    if (versions() === before) {
      return { applied: false, failureReason: "VS Code would not edit it; it may be read-only" };
    }
  }
  return CHANGED;
}

function rebasedEdit(targets: Target[]): WorkspaceEdit | undefined {
  const edit = new WorkspaceEdit();
  for (const { document, oldLines, edits, isRemoved } of targets) {
    const lines = document.getText().split(/\r\n|\n/);
    const rebased = rebase(edits, oldLines, lines);
    if (!rebased || (isRemoved && lines.join("\n") !== oldLines.join("\n"))) {
      return undefined;
    }
    for (const { range, newText } of rebased) {
      edit.replace(document.uri, toRange(range), newText, VERSIONED);
    }
  }
  return edit;
}

async function changeFiles(request: EditRequest): Promise<boolean> {
  const operations = request.documentChanges.filter((each) => !TextDocumentEdit.is(each));
  const edit = new WorkspaceEdit();
  for (const operation of operations) {
    if (CreateFile.is(operation)) {
      // With its text, so that no empty file is left on disk under an unsaved buffer.
      const text = editsOf(request, operation.uri).map(({ newText }) => newText);
      edit.createFile(Uri.parse(operation.uri), { contents: Buffer.from(text.join("")) });
    } else if (RenameFile.is(operation)) {
      edit.renameFile(Uri.parse(operation.oldUri), Uri.parse(operation.newUri));
    } else if (DeleteFile.is(operation)) {
      edit.deleteFile(Uri.parse(operation.uri));
    }
  }
  fileOperationsRunning++;
  try {
    return !operations.length || (await workspace.applyEdit(edit));
  } finally {
    fileOperationsRunning--;
  }
}
