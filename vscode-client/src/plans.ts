/** Previewing a plan in the diff editor, and applying it. */

import { Disposable, IndentAction, languages, type Tab, Uri, window, workspace } from "vscode";
import { withoutLinks } from "./errors";
import { ignoringRepeats } from "./repeats";
import type { Server } from "./server";
import {
  activeTab,
  allTabs,
  comparedIn,
  onDidChangeTabs,
  setContext,
  showComparisons,
} from "./tabs";

const SCHEME = "hashline-preview";
const UNVERIFIED = "Some of this plan's anchors are unverified.";
const MAX_KEPT_INDENT = 64;

interface OpenPreview {
  plan: Uri;
  planText: string;
  /** The read-only texts on both sides, by their URIs' fragments. */
  texts: string[];
}

export class Plans implements Disposable {
  /** By the query of their texts' URIs. */
  private readonly previews = new Map<string, OpenPreview>();
  private readonly subscriptions: Disposable;
  private count = 0;

  constructor(private readonly server: Server) {
    this.subscriptions = Disposable.from(
      workspace.registerTextDocumentContentProvider(SCHEME, {
        provideTextDocumentContent: (uri) => this.previews.get(uri.query)?.texts[+uri.fragment],
      }),
      continueBodies(),
      onDidChangeTabs(() => setContext("inPreview", Boolean(this.previewIn(activeTab())))),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  async preview(plan: Uri): Promise<void> {
    const planText = (await workspace.openTextDocument(plan)).getText();
    const { files, folder, unverified, warnings } = await this.requestPreview(plan);
    if (!files.length) {
      void window.showInformationMessage("This plan has nothing left to change.");
      return;
    }
    this.forgetClosedPreviews();
    const query = String(++this.count);
    const texts: string[] = [];
    this.previews.set(query, { plan, planText, texts });
    // The URI ends in the file's name, which gives the text its language.
    const side = (name: string, text: string) => {
      const fragment = String(texts.push(text) - 1);
      return Uri.from({ scheme: SCHEME, path: name.replace(/^\/*/, "/"), query, fragment });
    };
    const comparisons = files.map(({ uri, name, newName, before, after }) => ({
      file: Uri.parse(uri),
      left: side(name, before),
      right: side(newName ?? name, after),
    }));
    const names = files.map(({ name, newName }) => (newName ? `${name} → ${newName}` : name));
    const title = files.length === 1 ? `Preview: ${names[0]} in ${folder}` : `Preview in ${folder}`;
    await showComparisons(title, comparisons);
    if (unverified) {
      warnings.push(`${UNVERIFIED} Check where the edits land.`);
    }
    if (warnings.length) {
      void window.showWarningMessage(withoutLinks(warnings.join(" ")));
    }
  }

  /** The server tells the user how it went. Once the plan is applied, its previews close. */
  apply(plan: Uri): Promise<void> {
    return ignoringRepeats(`apply ${plan}`, async () => {
      // If the preview fails, apply anyway: the server then shows why it refuses the plan.
      const trust = await this.requestPreview(plan).then(
        ({ unverified }) => unverified > 0,
        () => false,
      );
      if (trust && !(await confirmUnverified())) {
        return;
      }
      const outcome = await this.server.execute("hashline.apply", { uri: plan.toString(), trust });
      if (!outcome.error) {
        await this.closePreviews(plan);
      }
    });
  }

  /** Applies the plan that the active tab previews, if it still says what is shown there. */
  async applyPreviewed(): Promise<void> {
    const shown = this.previewIn(activeTab());
    if (!shown) {
      return;
    }
    if ((await workspace.openTextDocument(shown.plan)).getText() === shown.planText) {
      return this.apply(shown.plan);
    }
    await this.closePreviews(shown.plan);
    await this.preview(shown.plan);
    void window.showWarningMessage("The plan has changed, so it was previewed again, not applied.");
  }

  private requestPreview(plan: Uri) {
    return this.server.request("hashline/preview", { textDocument: { uri: plan.toString() } });
  }

  private previewIn(tab: Tab | undefined): OpenPreview | undefined {
    const uri = comparedIn(tab);
    return uri?.scheme === SCHEME ? this.previews.get(uri.query) : undefined;
  }

  private async closePreviews(plan: Uri): Promise<void> {
    const tabs = allTabs().filter(
      (tab) => this.previewIn(tab)?.plan.toString() === plan.toString(),
    );
    await window.tabGroups.close(tabs);
  }

  private forgetClosedPreviews(): void {
    const open = new Set(allTabs().map((tab) => this.previewIn(tab)));
    for (const [query, preview] of this.previews) {
      if (!open.has(preview)) {
        this.previews.delete(query);
      }
    }
  }
}

/** Enter in a body starts a line with `+` and the same indentation. A rule's text is fixed. */
function continueBodies(): Disposable {
  const widths = Array.from({ length: MAX_KEPT_INDENT + 1 }, (_, n) => MAX_KEPT_INDENT - n);
  const onEnterRules = widths
    .flatMap((width) => [" ".repeat(width), "\t".repeat(width)])
    .map((indent) => ({
      beforeText: new RegExp(`^\\+${indent}`),
      action: { indentAction: IndentAction.None, appendText: `+${indent}` },
    }));
  return languages.setLanguageConfiguration("hashline", { onEnterRules });
}

async function confirmUnverified(): Promise<boolean> {
  const detail =
    "Their hashes match the current text, but Hashline has no record of the text that the plan's " +
    "author saw. Preview the plan to check where they land.";
  return Boolean(
    await window.showWarningMessage(UNVERIFIED, { modal: true, detail }, "Apply Anyway"),
  );
}
