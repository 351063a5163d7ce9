/** The Result Cache view: each entry, and whether it is still fresh. */

import { ThemeColor, ThemeIcon, window } from "vscode";
import type { CachedResult } from "../protocol";
import type { Server } from "../server";
import { type Content, type Node, ServerView } from "./view";

const LABEL_LENGTH = 40;

export interface ResultNode extends Node {
  entry: CachedResult;
}

export class ResultsView extends ServerView {
  constructor(private readonly server: Server) {
    super("hashline.results", server, () => load(server), { poll: true });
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

function resultNode(entry: CachedResult): ResultNode {
  const { workspace, id, prompt, kind, agent, fresh, reason, hits, bytes } = entry;
  const state = fresh ? "fresh" : `stale: ${reason}`;
  const facts = [`Kind: ${kind}`, agent && `Agent: ${agent}`, `Hits: ${hits}`, `Bytes: ${bytes}`];
  return {
    entry,
    id: `${workspace} ${id}`,
    // A long prompt would push the state out of sight.
    label: prompt.length > LABEL_LENGTH ? `${prompt.slice(0, LABEL_LENGTH)}…` : prompt,
    description: state,
    tooltip: [prompt, state, ...facts].filter(Boolean).join("\n"),
    iconPath: fresh
      ? new ThemeIcon("pass", new ThemeColor("testing.iconPassed"))
      : new ThemeIcon("warning", new ThemeColor("list.warningForeground")),
  };
}
