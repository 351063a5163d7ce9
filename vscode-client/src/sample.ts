/** The walkthrough's sample file, on which each step can be tried without an agent. */

import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { Disposable, Uri, ViewColumn, window, workspace } from "vscode";
import { register } from "./commands";
import { fromRange } from "./convert";
import { runHashline } from "./program";
import { copyCitation, type Lines, newPlan } from "./selection";
import type { Server } from "./server";

const NAME = "hashline-sample.py";
const SAMPLE = `# A sample. Delete it when you are done.
import math

TAX = 0.2


def total(prices):
    amount = sum(prices) * (1 + TAX)
    return math.floor(amount)
`;
const EDITS: [string, string][] = [
  ["TAX = 0.2\n", "TAX = 0.5\n"],
  ["math.floor(amount)", "round(amount, 2)"],
];

export function registerSample(server: Server): Disposable {
  // Not on the active editor, since the walkthrough may take the focus back.
  const onSample = (act: (server: Server, lines: Lines) => Promise<void>) => async () =>
    act(server, (await openSample()).lines);
  return Disposable.from(
    register("sample.edit", () => editAsAnAgent(server)),
    register("sample.cite", onSample(copyCitation)),
    register("sample.plan", onSample(newPlan)),
  );
}

/** Opens the sample beside the walkthrough, with a line of code selected. */
async function openSample() {
  const folder = workspace.workspaceFolders?.[0]?.uri;
  if (!folder) {
    throw new Error("Open a folder first, for the sample file to go in.");
  }
  const uri = Uri.joinPath(folder, NAME);
  if (!existsSync(uri.fsPath)) {
    await writeFile(uri.fsPath, SAMPLE, { flag: "wx" });
  }
  const document = await workspace.openTextDocument(uri);
  const selection = document.lineAt(Math.min(3, document.lineCount - 1)).range;
  await window.showTextDocument(document, { viewColumn: ViewColumn.Two, selection });
  return { document, folder, lines: { uri: uri.toString(), range: fromRange(selection) } };
}

async function editAsAnAgent(server: Server): Promise<void> {
  const { document, folder } = await openSample();
  const program = await server.requireProgram();
  const edits = EDITS.filter(([old]) => document.getText().includes(old));
  if (!edits.length) {
    throw new Error(`The sample's edits have been made. Delete ${NAME} to start again.`);
  }
  const run = (...args: string[]) =>
    runHashline(program, [...args, NAME, "--session", "sample-agent"], folder.fsPath);
  await run("read");
  for (const [old, replacement] of edits) {
    await run("replace", old.trim(), replacement.trim());
  }
}
