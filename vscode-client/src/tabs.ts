/** What the editor's tabs show, and opening files side by side in them. */

import {
  commands,
  Disposable,
  type Range,
  type Tab,
  TabInputText,
  TabInputTextDiff,
  type TextDocument,
  type Uri,
  window,
} from "vscode";

export interface Comparison {
  file: Uri;
  left: Uri;
  right: Uri;
}

/** One file opens in the diff editor, and several in the multi-file one. */
export async function showComparisons(title: string, files: Comparison[], selection?: Range) {
  const [only] = files;
  if (only && files.length === 1) {
    await commands.executeCommand("vscode.diff", only.left, only.right, title, { selection });
  } else {
    const resources = files.map(({ file, left, right }) => [file, left, right]);
    await commands.executeCommand("vscode.changes", title, resources);
  }
}

export function activeTab(): Tab | undefined {
  return window.tabGroups.activeTabGroup.activeTab;
}

export function allTabs(): Tab[] {
  return window.tabGroups.all.flatMap((group) => group.tabs);
}

export function onDidChangeTabs(listener: () => void): Disposable {
  const { tabGroups } = window;
  return Disposable.from(
    tabGroups.onDidChangeTabs(listener),
    tabGroups.onDidChangeTabGroups(listener),
  );
}

/** The text that typing in the tab would change. */
export function editedIn(tab: Tab | undefined): Uri | undefined {
  const input = tab?.input;
  if (input instanceof TabInputTextDiff) {
    return input.modified;
  }
  return input instanceof TabInputText ? input.uri : undefined;
}

/** A document's own flag is cleared by every save, even if keys were pressed while it was written. */
export function isUnsaved({ isDirty, uri }: TextDocument): boolean {
  return isDirty || allTabs().some((tab) => tab.isDirty && `${editedIn(tab)}` === `${uri}`);
}

/** The left side of the tab's first comparison. */
export function comparedIn(tab: Tab | undefined): Uri | undefined {
  // The multi-file editor's input has no class in the stable API.
  const input = (tab?.input as { textDiffs?: unknown[] } | undefined)?.textDiffs?.[0] ?? tab?.input;
  return input instanceof TabInputTextDiff ? input.original : undefined;
}

/** The right sides of the tab's comparisons. */
export function editedInComparisons(tab: Tab | undefined): string[] {
  const inputs = (tab?.input as { textDiffs?: unknown[] } | undefined)?.textDiffs ?? [tab?.input];
  return inputs.flatMap((each) => (each instanceof TabInputTextDiff ? `${each.modified}` : []));
}

export function setContext(name: string, value: unknown): void {
  void commands.executeCommand("setContext", `hashline.${name}`, value);
}
