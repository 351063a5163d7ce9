/**
 * A `hashline` command for people who have only the extension: a script in `~/.local/bin`.
 *
 * Agents' hooks need a command that stays put, and the extension's folder changes with each update.
 */

import { mkdir, readFile, rename, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import type { Program } from "./search-path";

const IS_WINDOWS = process.platform === "win32";
const MARK = "Written by the Hashline extension for VS Code, which keeps it up to date.";
const GONE =
  "The Hashline extension for VS Code was moved or removed. Start VS Code to repair this command.";
const MAX_SCRIPT_BYTES = 20_000;

export const LAUNCHER = path.join(
  homedir(),
  ".local",
  "bin",
  IS_WINDOWS ? "hashline.cmd" : "hashline",
);

export async function isLauncher(file: string): Promise<boolean> {
  try {
    return (
      (await stat(file)).size < MAX_SCRIPT_BYTES && (await readFile(file, "utf8")).includes(MARK)
    );
  } catch {
    return false;
  }
}

/** Replaces the script in one step, as a hook may be running it. */
export async function writeLauncher({ command, args }: Program): Promise<void> {
  const words = [command, ...args];
  const script = (IS_WINDOWS ? batchFile : shellScript)(words, words.filter(path.isAbsolute));
  const draft = `${LAUNCHER}.${process.pid}`;
  await mkdir(path.dirname(LAUNCHER), { recursive: true });
  await writeFile(draft, script, { mode: 0o755 });
  await rename(draft, LAUNCHER);
}

// Both scripts first check that their files exist. Python exits with 2 for a missing script, and
// agents take that code from a hook as an order to block the tool.

function shellScript(words: string[], files: string[]): string {
  const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;
  return [
    "#!/bin/sh",
    `# ${MARK}`,
    ...files.map((file) => `[ -e ${quote(file)} ] || { echo ${quote(GONE)} >&2; exit 1; }`),
    `export HASHLINE_PROGRAM=${quote(LAUNCHER)}`,
    `exec ${words.map(quote).join(" ")} "$@"\n`,
  ].join("\n");
}

function batchFile(words: string[], files: string[]): string {
  // A batch file is not read as UTF-8, so the user's name is left to a variable.
  const quote = (word: string) =>
    `"${word.replaceAll("%", "%%").replace(homedir().slice(2), "%HOMEPATH%")}"`;
  return [
    "@echo off",
    `rem ${MARK}`,
    ...files.map((file) => `if not exist ${quote(file)} (echo ${GONE} 1>&2 & exit /b 1)`),
    "setlocal",
    'set "HASHLINE_PROGRAM=%~f0"',
    `${words.map(quote).join(" ")} %*\r\n`,
  ].join("\r\n");
}
