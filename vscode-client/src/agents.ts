/** Runs `hashline setup`, which adds Hashline's hooks and MCP server to an agent's settings. */

import { homedir } from "node:os";
import { window, workspace } from "vscode";
import { isLauncher, LAUNCHER } from "./launcher";
import { type ProgramFinder, runHashline } from "./program";
import { isProgram, type Program } from "./search-path";
import type { Server } from "./server";

/** A client, as `hashline setup --json` lists it. */
interface Listed {
  name: string;
  title: string;
  found: boolean;
}

interface Choice {
  label: string;
  args: string[];
  cwd: string;
}

export async function setUpAgent(server: Server, finder: ProgramFinder): Promise<void> {
  const program = await server.requireProgram();
  const choice = await chooseAgent(program, "Set Up an Agent");
  const command = choice && (await commandForHooks(finder));
  if (choice && command) {
    const { text } = await runSetup(program, choice, { HASHLINE_PROGRAM: command });
    await window.showInformationMessage(`${choice.label} is set up.`, {
      modal: true,
      detail: text,
    });
  }
}

export async function removeFromAgent(server: Server): Promise<void> {
  const program = await server.requireProgram();
  const choice = await chooseAgent(program, "Remove from an Agent");
  if (choice) {
    const { text } = await runSetup(program, { ...choice, args: [...choice.args, "--remove"] });
    await window.showInformationMessage(
      `Hashline is not in these settings of ${choice.label} now.`,
      { modal: true, detail: text },
    );
  }
}

async function chooseAgent(program: Program, title: string): Promise<Choice | undefined> {
  const listing = await runSetup(program, { args: ["--json"], cwd: homedir() });
  const agents = (JSON.parse(listing.stdout).clients as Listed[])
    .sort((a, b) => Number(b.found) - Number(a.found))
    .map(({ name, title, found }) => ({ name, label: title, description: found ? "found" : "" }));
  const agent = await window.showQuickPick(agents, { title, placeHolder: "Which agent?" });
  const scopes = [
    { label: "For me", description: "in every project", flags: ["--user"], cwd: homedir() },
    ...(workspace.workspaceFolders ?? []).map(({ name, uri }) => ({
      label: `For ${name}`,
      description: "in the project's files, to share with a team",
      flags: [],
      cwd: uri.fsPath,
    })),
  ];
  const scope = agent && (await window.showQuickPick(scopes, { title, placeHolder: "Where?" }));
  return (
    scope && agent && { label: agent.label, args: [agent.name, ...scope.flags], cwd: scope.cwd }
  );
}

/** The `hashline` that the agent will run: an installed one, or else the launcher. */
async function commandForHooks(finder: ProgramFinder) {
  const hasLauncher = await isLauncher(LAUNCHER);
  const isTaken = !hasLauncher && (await isProgram(LAUNCHER));
  const installed = (await finder.installedCommand()) ?? (isTaken ? LAUNCHER : undefined);
  if (installed) {
    if (!(await finder.isSameRelease(installed))) {
      throw new Error(
        `The agent would run ${installed}, which is not this extension's release of Hashline. ` +
          "Upgrade it or remove it, then try again.",
      );
    }
    return installed;
  }
  const question = "The agent needs a hashline command. Install it?";
  const detail = `This writes ${LAUNCHER}, a short script that starts the extension's own server.`;
  if (
    !hasLauncher &&
    !(await window.showInformationMessage(question, { modal: true, detail }, "Install"))
  ) {
    return undefined;
  }
  await finder.writeLauncher();
  return LAUNCHER;
}

function runSetup(program: Program, { args, cwd }: Omit<Choice, "label">, env = {}) {
  return runHashline(program, ["setup", ...args], cwd, env);
}
