/** Finding the `hashline` program: a setting, then PATH, then the bundled server. */

import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import { type ExtensionContext, type LogOutputChannel, workspace } from "vscode";
import { messageOf } from "./errors";
import { isLauncher, LAUNCHER, writeLauncher } from "./launcher";
import { findProgram, type Program, pathFolders, pathFoldersOutsideWorkspace } from "./search-path";

const PROBE_TIMEOUT_MS = 30_000;

/** What a command prints. If it fails, that is the error's message. */
export async function runHashline(program: Program, args: string[], cwd: string, env = {}) {
  const options = { cwd, env: { ...process.env, ...env } };
  try {
    const done = await promisify(execFile)(program.command, [...program.args, ...args], options);
    return { stdout: done.stdout, text: (done.stdout + done.stderr).trim() };
  } catch (error) {
    throw new Error((error as { stderr?: string }).stderr?.trim() || messageOf(error));
  }
}

export class ProgramFinder {
  constructor(
    private readonly context: ExtensionContext,
    private readonly log: LogOutputChannel,
  ) {}

  async find(): Promise<Program> {
    const chosen = await programSetting("path");
    if (chosen) {
      if ((await this.output({ command: chosen, args: ["--version"] })) === undefined) {
        throw new Error(`"${chosen}" did not run. Correct or clear hashline.server.path.`);
      }
      return { command: chosen, args: [] };
    }
    const python = await programSetting("python");
    const command = !python && workspace.isTrusted && (await this.installedCommand());
    if (command && (await this.isSameRelease(command))) {
      return { command, args: [] };
    }
    return this.bundled(python);
  }

  /** Points the launcher at this extension's bundle. It serves every project, so none has a say. */
  async writeLauncher(): Promise<void> {
    const { globalValue } =
      workspace.getConfiguration("hashline.server").inspect<string>("python") ?? {};
    const python = await resolveSetting("python", globalValue, { inWorkspace: false });
    await writeLauncher(await this.bundled(python));
  }

  /** An update moves the bundle to another folder. */
  async refreshLauncher(): Promise<void> {
    if (await isLauncher(LAUNCHER)) {
      await this.writeLauncher().catch((error) => this.log.warn(messageOf(error)));
    }
  }

  /** The `hashline` on PATH, unless that is only the launcher of some extension's bundle. */
  async installedCommand(): Promise<string | undefined> {
    const command = await findProgram("hashline", pathFoldersOutsideWorkspace());
    return command && !(await isLauncher(command)) ? command : undefined;
  }

  /** Another release may not speak this extension's protocol. */
  async isSameRelease(command: string): Promise<boolean> {
    const [major, minor] = this.context.extension.packageJSON.version.split(".");
    const output = await this.output({ command, args: ["--version"] });
    const isSame = output?.startsWith(`hashline ${major}.${minor}.`) ?? false;
    if (output !== undefined && !isSame) {
      this.log.warn(`Ignoring ${command}, "${output}": this extension needs ${major}.${minor}.`);
    }
    return isSame;
  }

  private async bundled(chosen: string | undefined): Promise<Program> {
    const folder = this.context.asAbsolutePath("server");
    const args = ["-I", "-S", path.join(folder, "launch.py")];
    const versions: string[] = JSON.parse(
      await readFile(path.join(folder, "pythons.json"), "utf8"),
    );
    if (!versions.length) {
      throw new Error(
        "This build of the extension holds no server. Put its release of hashline on PATH and " +
          "trust the workspace, or set hashline.server.path.",
      );
    }
    for (const python of chosen ? [{ command: chosen, args: [] }] : await usualPythons(versions)) {
      // The probe prints the real interpreter's path, which bypasses a version manager's shim.
      const found = await this.output({ ...python, args: [...python.args, ...args, "--probe"] });
      if (found) {
        return { command: JSON.parse(found), args };
      }
    }
    const range = versions.length > 1 ? `${versions[0]} to ${versions.at(-1)}` : versions[0];
    const needed = `Python ${range} (${process.arch})`;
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
function programSetting(key: "path" | "python"): Promise<string | undefined> {
  const value = workspace.getConfiguration("hashline.server").get<string>(key);
  return resolveSetting(key, value, { inWorkspace: workspace.isTrusted });
}

/** The full path that a setting names. `inWorkspace` allows a program inside the workspace. */
async function resolveSetting(
  key: string,
  setting: string | undefined,
  { inWorkspace }: { inWorkspace: boolean },
): Promise<string | undefined> {
  const value = setting?.trim();
  if (!value) {
    return undefined;
  }
  if (path.basename(value) === value) {
    const folders = inWorkspace ? pathFolders() : pathFoldersOutsideWorkspace();
    const found = await findProgram(value, folders);
    if (!found) {
      throw new Error(`"${value}" is not on PATH. Correct or clear hashline.server.${key}.`);
    }
    return found;
  }
  const expanded = value.replace(/^~(?=[/\\])/, homedir);
  if (path.isAbsolute(expanded)) {
    return expanded;
  }
  // A relative path names one of the workspace's own files, even in the user's settings.
  const folder = inWorkspace ? workspace.workspaceFolders?.[0] : undefined;
  return folder && path.resolve(folder.uri.fsPath, expanded);
}

async function usualPythons(versions: string[]): Promise<Program[]> {
  const byVersion = versions
    .toReversed()
    .map((version) =>
      process.platform === "win32"
        ? { command: "py", args: [`-${version}`] }
        : { command: `python${version}`, args: [] },
    );
  const names = [{ command: "python3", args: [] }, { command: "python", args: [] }, ...byVersion];
  const folders = pathFoldersOutsideWorkspace();
  const found = await Promise.all(
    names.map(async ({ command, args }) => {
      const file = await findProgram(command, folders);
      return file ? [{ command: file, args }] : [];
    }),
  );
  return found.flat();
}
