/** Shows files in the diff editor beside what they were before the agents' changes. */

import { Disposable, EventEmitter, Range, type Uri, workspace } from "vscode";
import type { Change } from "../protocol";
import type { Server } from "../server";
import {
  activeTab,
  type Comparison,
  comparedIn,
  editedInComparisons,
  onDidChangeTabs,
  setContext,
  showComparisons,
} from "../tabs";
import { type Changes, type Chosen, fileOf, groupBy, type Scope } from "./changes";

const SCHEME = "hashline-before";

/** What a read-only side of a comparison shows. It is the query of that side's URI. */
export interface Side {
  uri: string;
  /** Only these changes are put back. */
  scope: Scope;
  text: "before" | "after";
}

export function provideComparisons(server: Server, changes: Changes): Disposable {
  const changed = new EventEmitter<Uri>();

  async function provideTextDocumentContent({ query }: Uri): Promise<string> {
    const { uri, scope, text }: Side = JSON.parse(query);
    const texts = await server.request("hashline/beforeChanges", {
      textDocument: { uri },
      session: scope.session,
      turn: scope.turn,
    });
    return texts[text];
  }

  return Disposable.from(
    changed,
    workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changed.event,
      provideTextDocumentContent,
    }),
    changes.onDidChange(() => {
      for (const { uri } of workspace.textDocuments) {
        if (uri.scheme === SCHEME && server.isRunning) {
          changed.fire(uri);
        }
      }
    }),
    onDidChangeTabs(() => setContext("inComparison", Boolean(activeComparison()))),
  );
}

/** The left side of the active tab, if that is one of these comparisons. */
export function activeComparison(): Side | undefined {
  const uri = comparedIn(activeTab());
  return uri?.scheme === SCHEME ? JSON.parse(uri.query) : undefined;
}

/** What the active comparison is limited to, if it shows that file. */
export function scopeIn(file: Uri): Scope | undefined {
  return editedInComparisons(activeTab()).includes(file.toString())
    ? activeComparison()?.scope
    : undefined;
}

/** Opens the files of those changes, at the first. If one session made them, shows only its work. */
export async function compare({ changes, scope: given }: Chosen, within = given): Promise<void> {
  const [first] = changes;
  if (!first) {
    return;
  }
  const isOneSession = changes.every((each) => each.session === first.session);
  const scope = within ?? {
    workspace: first.workspace,
    session: isOneSession ? first.session : undefined,
  };
  const byPath = changes.toSorted((a, b) => a.path.localeCompare(b.path));
  const files = [...groupBy(byPath, (change) => change.uri).values()];
  const comparisons = files.map((inFile) => comparisonOf(inFile, scope));
  const author = scope.turn || scope.session ? first.client : "all sessions";
  const about = (scope.turn && first.title) || author;
  const title =
    files.length === 1 ? `${first.path.split("/").at(-1)} (${about})` : `Changes: ${about}`;
  const { line } = first.range.start;
  await showComparisons(title, comparisons, new Range(line, 0, line, 0));
}

function comparisonOf(inFile: Change[], scope: Scope): Comparison {
  const file = fileOf(inFile[0] as Change);
  const side = (text: Side["text"]) => {
    const query = JSON.stringify({ uri: file.toString(), scope, text } satisfies Side);
    return file.with({ scheme: SCHEME, query });
  };
  const isRemoved = inFile.some((change) => change.kind === "remove");
  return { file, left: side("before"), right: isRemoved ? side("after") : file };
}
