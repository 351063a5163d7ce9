/** Finds programs on PATH. Windows would look in the current folder first, so it is not asked. */

import { access, constants } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import { workspace } from "vscode";

/** What to run, by its full path. A subcommand such as `serve` follows the arguments. */
export interface Program {
  command: string;
  args: string[];
}

/** The full path of the first program of that name in `folders`. */
export async function findProgram(name: string, folders: string[]): Promise<string | undefined> {
  const file = process.platform === "win32" && !/\.exe$/i.test(name) ? `${name}.exe` : name;
  for (const candidate of folders.map((folder) => path.join(folder, file))) {
    if (await isProgram(candidate)) {
      return candidate;
    }
  }
  return undefined;
}

export function isProgram(file: string): Promise<boolean> {
  return access(file, constants.X_OK).then(
    () => true,
    () => false,
  );
}

/** PATH without its relative entries, which name a different folder for each current one. */
export function pathFolders(): string[] {
  const entries = (process.env.PATH ?? "").split(path.delimiter);
  return entries.map((entry) => entry.replace(/^"(.*)"$/, "$1")).filter(path.isAbsolute);
}

/** For the programs that the extension starts unasked: no repository may supply them. */
export function pathFoldersOutsideWorkspace(): string[] {
  const roots = (workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
  // The home folder may be open as a workspace, and the user's own programs are below it.
  const supplies = (root: string, folder: string) =>
    contains(root, homedir()) ? path.relative(root, folder) === "" : contains(root, folder);
  return pathFolders().filter((folder) => !roots.some((root) => supplies(root, folder)));
}

function contains(parent: string, child: string): boolean {
  const relative = path.relative(parent, child);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}
