/** The Changes view: the agents' changes by session, then by file. */

import { Disposable, ThemeColor, ThemeIcon, TreeItemCollapsibleState } from "vscode";
import type { Change } from "../protocol";
import { type Changes, counted, fileOf, groupBy, isDeletion } from "../review/changes";
import type { Server } from "../server";
import { type Content, described, folderLabel, type Node, ServerView } from "./view";

/** A session with more changes than this starts with its files collapsed. */
const MAX_EXPANDED_CHANGES = 20;
const ICONS = {
  edit: "diff-modified",
  create: "diff-added",
  remove: "diff-removed",
  rename: "diff-renamed",
};

export interface ChangesNode extends Node {
  changes: Change[];
}

export function showChanges(server: Server, changes: Changes): Disposable {
  const view = new ServerView("hashline.changes", server, async () => contentOf(changes), {
    poll: false,
  });
  return Disposable.from(
    view,
    changes.onDidChange(() => {
      const value = changes.all.length;
      view.setBadge({ value, tooltip: `${counted(value, "change")} to review` });
      view.refresh();
    }),
  );
}

function contentOf({ all, notes }: Changes): Content {
  const sessions = [...groupBy(all, (change) => change.session)].sort(([a], [b]) =>
    a.localeCompare(b),
  );
  const nodes = sessions.map(([session, changes]) => sessionNode(session, changes));
  return { nodes, message: notes.join(" ") || undefined };
}

function sessionNode(session: string, changes: Change[]): ChangesNode {
  const { Collapsed, Expanded } = TreeItemCollapsibleState;
  const state = changes.length > MAX_EXPANDED_CHANGES ? Collapsed : Expanded;
  const files = [...groupBy(changes, (change) => change.uri).values()];
  return {
    changes,
    id: JSON.stringify([session]),
    label: session,
    description: counted(changes.length, "change"),
    iconPath: new ThemeIcon("hubot"),
    contextValue: "session",
    collapsibleState: Expanded,
    children: files.map((inFile) => fileNode(inFile, state)),
  };
}

function fileNode(changes: Change[], collapsibleState: TreeItemCollapsibleState): ChangesNode {
  const first = changes[0] as Change;
  const parts = first.path.split("/");
  return {
    changes,
    id: JSON.stringify([first.session, first.uri]),
    label: parts.at(-1),
    description: described(folderLabel(first.uri), parts.slice(0, -1).join("/")),
    resourceUri: fileOf(first),
    iconPath: ThemeIcon.File,
    contextValue: "file",
    command: compareCommand(changes),
    collapsibleState,
    children: changes.map(changeNode),
  };
}

function changeNode(change: Change): ChangesNode {
  const { workspace, id, kind, state, summary, before, after } = change;
  const isTouched = state === "touched";
  const icon = isDeletion(change)
    ? ICONS.remove
    : ICONS[kind === "edit" && !before ? "create" : kind];
  return {
    changes: [change],
    id: JSON.stringify([workspace, id]),
    label: summary,
    description: described(kind === "edit" && lineNumbers(change), isTouched && "edited since"),
    tooltip: kind === "edit" ? excerpt("-", before) + excerpt("+", after) : summary,
    iconPath: new ThemeIcon(icon, isTouched ? new ThemeColor("list.warningForeground") : undefined),
    contextValue: state,
    command: compareCommand([change]),
  };
}

function compareCommand(changes: Change[]) {
  return { command: "hashline.row.compare", title: "Compare", arguments: [{ changes }] };
}

function lineNumbers({ range: { start, end } }: Change): string {
  return end.line > start.line + 1
    ? `lines ${start.line + 1}–${end.line}`
    : `line ${start.line + 1}`;
}

const EXCERPT_LINES = 8;

function excerpt(sign: string, text: string): string {
  const lines = text.split("\n").slice(0, -1);
  const shown = lines.slice(0, EXCERPT_LINES).map((line) => `${sign} ${line}\n`);
  return shown.join("") + (lines.length > EXCERPT_LINES ? "…\n" : "");
}
