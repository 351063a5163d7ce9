/** The Changes view: the agents' changes by worktree, session, turn and file. */

import { Disposable, ThemeColor, ThemeIcon, TreeItemCollapsibleState } from "vscode";
import { normalized } from "../convert";
import type { Change, Turn } from "../protocol";
import {
  type Changes,
  type Chosen,
  counted,
  fileOf,
  groupBy,
  isDeletion,
  remarksOn,
  type Scope,
} from "../review/changes";
import type { Server } from "../server";
import { type Content, described, folderLabel, type Node, ServerView } from "./view";

/** A turn with more changes than this starts with its files collapsed. */
const MAX_EXPANDED_CHANGES = 20;
const { Collapsed, Expanded } = TreeItemCollapsibleState;
const ICONS = {
  edit: "diff-modified",
  create: "diff-added",
  remove: "diff-removed",
  rename: "diff-renamed",
};

/** What a row of the view, or a lens, passes to its commands. */
export interface Row extends Chosen {
  /** The turn that it is part of. */
  within?: Scope;
}

type ChangesNode = Node & Row;

export function showChanges(server: Server, changes: Changes): Disposable {
  const view = new ServerView("hashline.changes", server, () => contentOf(server, changes), {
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

async function contentOf(server: Server, { all, notes }: Changes): Promise<Content> {
  const { turns } = all.length ? await server.request("hashline/turns", {}) : { turns: [] };
  for (const change of turns.flatMap((turn) => turn.changes)) {
    change.uri = normalized(change.uri);
  }
  const nodes = [...groupBy(turns, (turn) => turn.workspace).values()].flatMap((some) =>
    some[0]?.worktree ? [worktreeNode(some)] : sessionNodes(some),
  );
  return { nodes, message: notes.join(" ") || undefined };
}

function worktreeNode(turns: Turn[]): ChangesNode {
  const { workspace, worktree } = turns[0] as Turn;
  return {
    ...groupNode(turns, { workspace }),
    label: worktree ?? "",
    description: described("worktree", countsOf(turns)),
    iconPath: new ThemeIcon("git-branch"),
    children: sessionNodes(turns),
  };
}

/** The session with the newest turn comes first. */
function sessionNodes(all: Turn[]): ChangesNode[] {
  return [...groupBy(all, (turn) => turn.session).values()].map((turns) => {
    const { workspace, worktree, session, client } = turns[0] as Turn;
    const folder = !worktree && folderLabel(workspace);
    return {
      ...groupNode(turns, { workspace, session }),
      label: client,
      description: described(counted(turns.length, "turn"), countsOf(turns), folder),
      iconPath: new ThemeIcon("hubot"),
      children: turns.map(turnNode),
    };
  });
}

function turnNode(turn: Turn): ChangesNode {
  const { workspace, id, title, time, changes } = turn;
  const scope = { workspace, turn: id };
  const files = [...groupBy(changes, (change) => change.uri).values()];
  const isLong = changes.length > MAX_EXPANDED_CHANGES;
  const when = new Date(time * 1000).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
  return {
    ...groupNode([turn], scope),
    label: title || when,
    description: countsOf([turn]),
    tooltip: `${title}\n${described(when, counted(files.length, "file"), countsOf([turn]))}`.trim(),
    iconPath: new ThemeIcon("comment"),
    children: files.map((inFile) => fileNode(inFile, scope, isLong ? Collapsed : Expanded)),
  };
}

function groupNode(turns: Turn[], scope: Scope): ChangesNode {
  return {
    changes: turns.flatMap((turn) => turn.changes),
    scope,
    id: JSON.stringify(scope),
    contextValue: "group",
    collapsibleState: Expanded,
  };
}

function countsOf(turns: Turn[]): string {
  const sum = (key: "added" | "removed") => turns.reduce((total, turn) => total + turn[key], 0);
  return `+${sum("added")} −${sum("removed")}`;
}

function fileNode(changes: Change[], within: Scope, state: TreeItemCollapsibleState): ChangesNode {
  const first = changes[0] as Change;
  const parts = first.path.split("/");
  return {
    changes,
    within,
    id: JSON.stringify([within, first.uri]),
    label: parts.at(-1),
    description: parts.slice(0, -1).join("/"),
    resourceUri: fileOf(first),
    iconPath: ThemeIcon.File,
    contextValue: "file",
    command: compareCommand({ changes, within }),
    collapsibleState: state,
    children: changes.map((change) => changeNode(change, within)),
  };
}

function changeNode(change: Change, within: Scope): ChangesNode {
  const { id, uri, kind, state, sure, summary, before, after } = change;
  const icon = isDeletion(change)
    ? ICONS.remove
    : ICONS[kind === "edit" && !before ? "create" : kind];
  const needsCare = state === "touched" || !sure;
  return {
    changes: [change],
    within,
    id: JSON.stringify([within, uri, id]),
    label: summary,
    description: described(kind === "edit" && lineNumbers(change), ...remarksOn(change)),
    tooltip: kind === "edit" ? excerpt("-", before) + excerpt("+", after) : summary,
    iconPath: new ThemeIcon(icon, needsCare ? new ThemeColor("list.warningForeground") : undefined),
    contextValue: "change",
    command: compareCommand({ changes: [change], within }),
  };
}

function compareCommand(row: Row) {
  return { command: "hashline.row.compare", title: "Compare", arguments: [row] };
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
