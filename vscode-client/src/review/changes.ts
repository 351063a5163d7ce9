/** The server's list of the agents' changes, kept current for the marks, lenses, view and count. */

import { Disposable, EventEmitter, type TextDocument, Uri, workspace } from "vscode";
import { normalized } from "../convert";
import { messageOf } from "../errors";
import type { Change, Decision } from "../protocol";
import type { Server } from "../server";
import { setContext } from "../tabs";

/** With more changed files than this, one request for everything is cheaper. */
const MAX_SEPARATE_REQUESTS = 10;

/** The work of one turn or session, or with neither of all, in one workspace. */
export type Scope = Pick<Decision, "workspace" | "session" | "turn">;

/** What a row, a lens or a selection stands for. */
export interface Chosen {
  changes: Change[];
  /** Set where they are a whole turn or session. */
  scope?: Scope;
  lines?: Pick<Decision, "uri" | "range" | "version">;
}

export class Changes implements Disposable {
  private readonly changed = new EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  /** What the server says of the list, or why it could not be read. */
  notes: string[] = [];
  private byFile = new Map<string, Change[]>();
  private placed = new WeakMap<
    TextDocument,
    { key: string; changes: Promise<Change[] | undefined> }
  >();
  /** Loads run one at a time, so that an older answer never replaces a newer one. */
  private lastLoad = Promise.resolve();
  private readonly subscriptions: Disposable;

  constructor(private readonly server: Server) {
    this.subscriptions = Disposable.from(
      this.changed,
      server.onDidChange(() => this.reload()),
      workspace.onDidChangeWorkspaceFolders(() => this.reload()),
      server.onNotification("hashline/changesChanged", ({ uris }) => this.reload(uris)),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** By file, and then by line. */
  get all(): Change[] {
    return [...this.byFile.keys()].sort().flatMap((uri) => this.byFile.get(uri) ?? []);
  }

  /** A file's changes as last listed. Typing may have moved them since. */
  inFile(uri: Uri): Change[] {
    return this.byFile.get(uri.toString()) ?? [];
  }

  /** A document's changes where they are now, or undefined if it was edited during the request. */
  async inDocument(document: TextDocument, scope?: Scope): Promise<Change[] | undefined> {
    const { uri, version } = document;
    if (!this.inFile(uri).length) {
      return [];
    }
    let placed = this.placed.get(document);
    const key = JSON.stringify([version, scope]);
    if (placed?.key !== key) {
      placed = { key, changes: this.within(scope, uri).catch(() => undefined) };
      this.placed.set(document, placed);
    }
    const changes = await placed.changes;
    return document.version === version ? changes : undefined;
  }

  /** The changes of a scope, in one file or in all. Of a turn's, only that turn's part. */
  async within(scope: Scope | undefined, file?: Uri): Promise<Change[]> {
    const { changes } = await this.list(file?.toString(), scope?.turn);
    const isIn = ({ workspace, session }: Change) =>
      workspace === scope?.workspace &&
      [undefined, session, session.split("/")[0]].includes(scope.session);
    return scope ? changes.filter(isIn) : changes;
  }

  /** Asks again for the changes of those files, or of all. */
  reload(uris?: string[]): Promise<void> {
    this.lastLoad = this.lastLoad.then(async () => {
      try {
        await this.load(uris);
      } catch (error) {
        this.notes = [messageOf(error)];
      }
      this.placed = new WeakMap();
      setContext("hasChanges", this.byFile.size > 0);
      // Menus know a local file by its `fsPath`, and one in a remote window by its `path`.
      const files = [...this.byFile.keys()].map((uri) => Uri.parse(uri));
      setContext("changedPaths", [...new Set(files.flatMap(({ fsPath, path }) => [fsPath, path]))]);
      this.changed.fire();
    });
    return this.lastLoad;
  }

  private async load(uris?: string[]): Promise<void> {
    if (!this.server.isRunning) {
      this.byFile.clear();
    }
    // After an error or a note, the whole list is read again, which also renews the notes.
    if (!uris || uris.length > MAX_SEPARATE_REQUESTS || this.notes.length) {
      const { changes, notes } = await this.list();
      this.byFile = groupBy(changes, (change) => change.uri);
      this.notes = notes;
      return;
    }
    for (const uri of uris.map(normalized)) {
      const { changes, notes } = await this.list(uri);
      this.notes = notes;
      if (changes.length) {
        this.byFile.set(uri, changes);
      } else {
        this.byFile.delete(uri);
      }
    }
  }

  private async list(uri?: string, turn?: number) {
    const reply = await this.server.request("hashline/changes", {
      textDocument: uri ? { uri } : undefined,
      turn,
      worktrees: true,
    });
    const changes = reply.changes.map((change) => ({ ...change, uri: normalized(change.uri) }));
    return { changes, notes: reply.notes };
  }
}

export function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return groups;
}

/** Whether the change took lines out of a file and put none in. */
export function isDeletion({ kind, range }: Change): boolean {
  return kind === "edit" && range.start.line === range.end.line;
}

/** The lines that stand for a change in the editor. A deletion has the line after it. */
export function linesOf(
  { range }: Change,
  document: TextDocument,
): { first: number; last: number } {
  const first = Math.min(range.start.line, document.lineCount - 1);
  const last = Math.min(Math.max(first, range.end.line - 1), document.lineCount - 1);
  return { first, last };
}

export function remarksOn({ state, sure, committed }: Change): string[] {
  const remarks = [
    state === "touched" && "edited since",
    !sure && "not sure",
    committed && "committed",
  ];
  return remarks.filter((each) => each !== false);
}

export function fileOf({ uri }: Change): Uri {
  return Uri.parse(uri);
}

/** A title would draw `$(name)` as an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "\\$(");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
