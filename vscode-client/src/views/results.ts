/** The Result Cache view: each entry, and whether it is still fresh. */

import { EventEmitter, ThemeColor, ThemeIcon, Uri, window, workspace } from "vscode";
import type { CachedResult } from "../protocol";
import type { Server } from "../server";
import { type Content, described, folderLabel, type Node, ServerView } from "./view";

const SCHEME = "hashline-result";
const LABEL_LENGTH = 40;

export interface ResultNode extends Node {
  entry: CachedResult;
}

export class ResultsView extends ServerView {
  private readonly reopened = new EventEmitter<Uri>();
  private readonly texts = workspace.registerTextDocumentContentProvider(SCHEME, {
    onDidChange: this.reopened.event,
    provideTextDocumentContent: async ({ query }) =>
      (await this.server.request("hashline/result", JSON.parse(query))).text,
  });

  constructor(private readonly server: Server) {
    super("hashline.results", server, () => load(server), { poll: true });
  }

  override dispose(): void {
    this.texts.dispose();
    super.dispose();
  }

  async open({ entry }: Pick<ResultNode, "entry">): Promise<void> {
    const query = JSON.stringify({ workspace: entry.workspace, id: entry.id });
    // The path names the tab.
    const path = `/${shortened(entry.prompt).replace(/[\s/\\]+/g, " ")}`;
    const uri = Uri.from({ scheme: SCHEME, path, query });
    this.reopened.fire(uri); // The result may have been replaced since it was last shown.
    await window.showTextDocument(uri, { preview: true });
  }

  async remove({ entry }: ResultNode): Promise<void> {
    await this.server.execute("hashline.clearResults", { uri: entry.workspace, id: entry.id });
    this.refresh();
  }

  async clear(): Promise<void> {
    const question = "Clear every cached result? Each will have to be computed again.";
    if (await window.showWarningMessage(question, { modal: true }, "Clear")) {
      const { entries } = await this.server.request("hashline/results", {});
      for (const uri of new Set(entries.map((entry) => entry.workspace))) {
        await this.server.execute("hashline.clearResults", { uri });
      }
      this.refresh();
    }
  }
}

async function load(server: Server): Promise<Content> {
  const { entries } = await server.request("hashline/results", {});
  if (!entries.length) {
    return { nodes: [], message: 'No results yet. "hashline cache run" stores them.' };
  }
  const fresh = entries.filter((entry) => entry.fresh).length;
  return { nodes: entries.map(resultNode), description: `${fresh} of ${entries.length} fresh` };
}

/** A long prompt would push the rest of its row out of sight. */
function shortened(prompt: string): string {
  return prompt.length > LABEL_LENGTH ? `${prompt.slice(0, LABEL_LENGTH)}…` : prompt;
}

function resultNode(entry: CachedResult): ResultNode {
  const { workspace, id, prompt, kind, agent, fresh, reason, hits, bytes } = entry;
  const state = fresh ? "fresh" : `stale: ${reason}`;
  const facts = [`Kind: ${kind}`, agent && `Agent: ${agent}`, `Hits: ${hits}`, `Bytes: ${bytes}`];
  return {
    entry,
    id: `${workspace} ${id}`,
    // A narrow view cuts a row's end off, so the state comes first.
    label: `${fresh ? "fresh" : "stale"}: ${shortened(prompt)}`,
    description: described(folderLabel(workspace), !fresh && reason),
    command: { command: "hashline.results.open", title: "Open", arguments: [{ entry }] },
    tooltip: [prompt, state, ...facts].filter(Boolean).join("\n"),
    iconPath: fresh
      ? new ThemeIcon("pass", new ThemeColor("testing.iconPassed"))
      : new ThemeIcon("warning", new ThemeColor("list.warningForeground")),
  };
}
