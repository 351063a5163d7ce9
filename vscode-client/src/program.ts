/** Finding the `hashline` program: a setting, then PATH, then the bundled server. */

import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import { type ExtensionContext, type LogOutputChannel, workspace } from "vscode";
import { messageOf } from "./errors";

const PROBE_TIMEOUT_MS = 30_000;

/** What to run; a subcommand such as `serve` follows the arguments. */
export interface Program {
  command: string;
  args: string[];
}

export class ProgramFinder {
  constructor(
    private readonly context: ExtensionContext,
    private readonly log: LogOutputChannel,
  ) {}

  async find(): Promise<Program> {
    const chosen = programSetting("path");
    if (chosen) {
      if ((await this.output({ command: chosen, args: ["--version"] })) === undefined) {
        throw new Error(`"${chosen}" did not run. Correct or clear hashline.server.path.`);
      }
      return { command: chosen, args: [] };
    }
    const python = programSetting("python");
    if (!python && workspace.isTrusted && (await this.isSameReleaseOnPath())) {
      return { command: "hashline", args: [] };
    }
    return this.bundled(python);
  }

  /** Another release may not speak this extension's protocol. */
  private async isSameReleaseOnPath(): Promise<boolean> {
    const [major, minor] = this.context.extension.packageJSON.version.split(".");
    const output = await this.output({ command: "hashline", args: ["--version"] });
    const isSame = output?.startsWith(`hashline ${major}.${minor}.`) ?? false;
    if (output !== undefined && !isSame) {
      this.log.warn(`Ignoring "${output}" on PATH: this extension needs ${major}.${minor}.`);
    }
    return isSame;
  }

  private async bundled(chosen: string | undefined): Promise<Program> {
    const folder = this.context.asAbsolutePath("server");
    const args = ["-I", "-S", path.join(folder, "launch.py")];
    const versions: string[] = JSON.parse(
      await readFile(path.join(folder, "pythons.json"), "utf8"),
    );
    for (const python of chosen ? [{ command: chosen, args: [] }] : usualPythons(versions)) {
      // The probe prints the real interpreter's path, which bypasses a version manager's shim.
      const found = await this.output({ ...python, args: [...python.args, ...args, "--probe"] });
      if (found) {
        return { command: JSON.parse(found), args };
      }
    }
    const needed = `Python ${versions[0]} to ${versions.at(-1)} (${process.arch})`;
    throw new Error(
      chosen
        ? `"${chosen}" is not a working ${needed}. Correct or clear hashline.server.python.`
        : `${needed} was not found on PATH. Install it from python.org and restart VS Code, ` +
            "or set hashline.server.python.",
    );
  }

  /** Runs outside the workspace, so that no file there (`.python-version`) chooses the program. */
  private async output({ command, args }: Program): Promise<string | undefined> {
    const options = { cwd: this.context.extensionPath, timeout: PROBE_TIMEOUT_MS };
    try {
      return (await promisify(execFile)(command, args, options)).stdout.trim();
    } catch (error) {
      this.log.info(`Tried ${command}: ${messageOf(error).trim().split("\n").at(-1)}`);
      return undefined;
    }
  }
}

/** VS Code leaves out an untrusted workspace's value: see `restrictedConfigurations`. */
function programSetting(key: "path" | "python"): string | undefined {
  const value = workspace.getConfiguration("hashline.server").get<string>(key)?.trim();
  if (!value || path.basename(value) === value) {
    return value || undefined;
  }
  const expanded = value.replace(/^~(?=[/\\])/, homedir);
  if (path.isAbsolute(expanded)) {
    return expanded;
  }
  // A relative path names one of the workspace's own files, even in the user's settings.
  const folder = workspace.isTrusted ? workspace.workspaceFolders?.[0] : undefined;
  return folder && path.resolve(folder.uri.fsPath, expanded);
}

function usualPythons(versions: string[]): Program[] {
  const byVersion = versions
    .toReversed()
    .map((version) =>
      process.platform === "win32"
        ? { command: "py", args: [`-${version}`] }
        : { command: `python${version}`, args: [] },
    );
  return [{ command: "python3", args: [] }, { command: "python", args: [] }, ...byVersion];
}
