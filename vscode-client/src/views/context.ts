/** The Context Tracks view: what each track's next phase would load or reuse. */

import { ThemeColor, ThemeIcon, TreeItemCollapsibleState, Uri } from "vscode";
import type { Track, TrackedDocument } from "../protocol";
import type { Server } from "../server";
import { type Content, described, folderLabel, type Node, ServerView } from "./view";

export function showContext(server: Server): ServerView {
  return new ServerView("hashline.context", server, () => load(server), { poll: true });
}

async function load(server: Server): Promise<Content> {
  const { tracks } = await server.request("hashline/context", {});
  if (!tracks.length) {
    return { nodes: [], message: 'No tracks yet. "hashline context enter" starts one.' };
  }
  return { nodes: tracks.map(trackNode) };
}

function trackNode({ workspace, track, phase, service, documents, problems }: Track): Node {
  return {
    id: `${workspace} ${track}`,
    label: track,
    description: described(folderLabel(workspace), phase, service),
    iconPath: new ThemeIcon("milestone"),
    collapsibleState: TreeItemCollapsibleState.Expanded,
    children: [...problems.map(problemNode), ...documents.map(documentNode)],
  };
}

function problemNode(problem: string): Node {
  const iconPath = new ThemeIcon("error", new ThemeColor("list.errorForeground"));
  return { label: problem, tooltip: problem, iconPath };
}

function documentNode({ path, uri, tier, action, reason }: TrackedDocument): Node {
  return {
    label: path,
    description: `${action}: ${reason}`,
    tooltip: `${path}\n${action}: ${reason}\nTier: ${tier}`,
    iconPath: new ThemeIcon(action === "reuse" ? "check" : "arrow-down"),
    command: { command: "vscode.open", title: "Open", arguments: [Uri.parse(uri)] },
  };
}
