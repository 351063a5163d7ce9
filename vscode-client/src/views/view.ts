/** A tree view whose rows come from the server. It loads only while it is visible. */

import {
  Disposable,
  EventEmitter,
  type TreeItem,
  type TreeView,
  Uri,
  type ViewBadge,
  window,
  workspace,
} from "vscode";
import { messageOf } from "../errors";
import type { Server } from "../server";

const POLL_MS = 3000;

export interface Node extends TreeItem {
  children?: Node[];
}

export interface Content {
  nodes: Node[];
  /** Shown above the nodes. */
  message?: string;
  /** Shown beside the view's title. */
  description?: string;
}

/** The name of the workspace folder that holds `uri`, if there are several to tell apart. */
export function folderLabel(uri: string): string | undefined {
  if ((workspace.workspaceFolders?.length ?? 0) < 2) {
    return undefined;
  }
  const parsed = Uri.parse(uri);
  return workspace.getWorkspaceFolder(parsed)?.name ?? parsed.path.split("/").at(-1);
}

/** Joins the parts of a row's description that are there. */
export function described(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

export class ServerView implements Disposable {
  private readonly changed = new EventEmitter<undefined>();
  private readonly tree: TreeView<Node>;
  private readonly subscriptions: Disposable[];
  private content: Content = { nodes: [] };
  private timer: NodeJS.Timeout | undefined;
  private lastRefresh = 0;

  /** `poll` is for data that other processes change in the store, which raises no event. */
  constructor(
    id: string,
    server: Server,
    private readonly load: () => Promise<Content>,
    private readonly options: { poll: boolean },
  ) {
    this.tree = window.createTreeView<Node>(id, {
      treeDataProvider: {
        onDidChangeTreeData: this.changed.event,
        getTreeItem: (node) => node,
        getChildren: (node) => (node ? node.children : this.content.nodes),
      },
    });
    this.subscriptions = [
      this.tree,
      this.changed,
      this.tree.onDidChangeVisibility(() => this.refresh()),
      server.onDidChange(() => this.refresh()),
    ];
  }

  refresh(delayMs = 0): void {
    clearTimeout(this.timer);
    const refresh = ++this.lastRefresh;
    if (this.tree.visible) {
      this.timer = setTimeout(() => void this.update(refresh), delayMs);
    }
  }

  setBadge(badge: ViewBadge): void {
    this.tree.badge = badge;
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.lastRefresh++;
    Disposable.from(...this.subscriptions).dispose();
  }

  private async update(refresh: number): Promise<void> {
    const content = await this.load().catch(
      (error: unknown): Content => ({ nodes: [], message: messageOf(error) }),
    );
    if (refresh !== this.lastRefresh) {
      return;
    }
    // Redrawing the same rows would close a tooltip that is being read.
    if (JSON.stringify(content) !== JSON.stringify(this.content)) {
      this.content = content;
      this.tree.message = content.message;
      this.tree.description = content.description;
      this.changed.fire(undefined);
    }
    if (this.options.poll) {
      this.refresh(POLL_MS);
    }
  }
}
