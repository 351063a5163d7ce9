/** Comments on lines, as VS Code's own threads. The server stores them and follows their lines. */

import {
  type Comment,
  CommentMode,
  type CommentReply,
  type CommentThread,
  CommentThreadCollapsibleState,
  CommentThreadState,
  comments,
  Disposable,
  MarkdownString,
  Range,
  Uri,
  workspace,
} from "vscode";
import { register } from "../commands";
import { normalized } from "../convert";
import type { Thread } from "../protocol";
import type { Server } from "../server";

const LABELS = { open: "Comment", changed: "Its lines have changed", resolved: "Resolved" };

export function showComments(server: Server): Disposable {
  const threads = new Threads(server);
  return Disposable.from(
    threads,
    server.onDidChange(() => threads.reload()),
    server.onNotification("hashline/commentsChanged", () => threads.reload()),
    register("comments.add", (reply: CommentReply) => threads.add(reply)),
    register("comments.reply", (reply: CommentReply) => threads.reply(reply)),
    register("comments.resolve", (thread: CommentThread) => threads.resolve(thread)),
    register("comments.dismiss", (thread: CommentThread) => threads.resolve(thread)),
  );
}

class Threads implements Disposable {
  private readonly controller = comments.createCommentController("hashline", "Hashline");
  private readonly drawn = new Map<CommentThread, Thread>();
  /** One that an agent resolved stays, for its last reply to be read, until it is in here. */
  private readonly dismissed = new Set<string>();
  /** Work on the threads runs one at a time, so that none is drawn twice. */
  private last: Promise<unknown> = Promise.resolve();

  constructor(private readonly server: Server) {
    this.controller.options = {
      prompt: "Reply...",
      placeHolder: "The agent that wrote these lines gets this with its next result.",
    };
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        uri.scheme === "file" ? [new Range(0, 0, lineCount - 1, 0)] : [],
    };
  }

  dispose(): void {
    this.controller.dispose();
  }

  reload(): Promise<unknown> {
    // The server reports the next change, and the status bar shows if it has stopped.
    return this.inTurn(() => this.load()).catch(() => undefined);
  }

  add({ thread, text }: CommentReply): Promise<unknown> {
    return this.inTurn(async () => {
      const [first, last] = [thread.range?.start.line ?? 0, thread.range?.end.line ?? 0];
      // VS Code gives a selection of whole lines as one that ends at the start of the next.
      const end = last > first && thread.range?.end.character === 0 ? last : last + 1;
      const range = { start: { line: first, character: 0 }, end: { line: end, character: 0 } };
      const uri = thread.uri.toString();
      const { error } = await this.server.execute("hashline.comment", { uri, range, text });
      if (error) {
        return keepUnsent(thread, text);
      }
      thread.dispose();
      await this.load();
    });
  }

  reply({ thread, text }: CommentReply): Promise<unknown> {
    return this.inTurn(async () => {
      const known = this.drawn.get(thread);
      const argument = known && { uri: known.workspace, id: known.id, text };
      if (!argument || (await this.server.execute("hashline.reply", argument)).error) {
        return keepUnsent(thread, text);
      }
      await this.load();
    });
  }

  resolve(thread: CommentThread): Promise<unknown> {
    return this.inTurn(async () => {
      const known = this.drawn.get(thread);
      if (!known) {
        return thread.dispose();
      }
      const argument = { uri: known.workspace, id: known.id };
      if (
        known.state === "resolved" ||
        !(await this.server.execute("hashline.resolve", argument)).error
      ) {
        this.dismissed.add(keyOf(known));
        await this.load();
      }
    });
  }

  private inTurn(work: () => Promise<unknown>): Promise<unknown> {
    this.last = this.last.then(work, work);
    return this.last;
  }

  private async load(): Promise<void> {
    const listed = (await this.server.request("hashline/comments", {})).comments;
    const old = new Map([...this.drawn].map(([widget, each]) => [keyOf(each) + each.uri, widget]));
    for (const each of listed) {
      if (each.state === "resolved" && this.dismissed.has(keyOf(each))) {
        continue;
      }
      this.draw(old.get(keyOf(each) + each.uri), each);
      old.delete(keyOf(each) + each.uri);
    }
    for (const widget of old.values()) {
      this.drawn.delete(widget);
      widget.dispose();
    }
  }

  private draw(existing: CommentThread | undefined, thread: Thread): void {
    const { start, end } = thread.range;
    const uri = normalized(thread.uri);
    const document = workspace.textDocuments.find((each) => each.uri.toString() === uri);
    const range = new Range(start.line, 0, end.line - 1, 0);
    const widget = existing ?? this.controller.createCommentThread(Uri.parse(uri), range, []);
    const known = this.drawn.get(widget);
    this.drawn.set(widget, thread);
    // While someone types, the thread moves with the text. The server reports the next pause.
    if (!document || document.version === thread.version) {
      widget.range = range;
    }
    const said = (each?: Thread) => JSON.stringify([each?.remarks, each?.diff, each?.state]);
    if (said(known) === said(thread)) {
      return;
    }
    const isResolved = thread.state === "resolved";
    widget.comments = commentsOf(thread);
    widget.label = LABELS[thread.state];
    widget.contextValue = isResolved ? "resolved" : "open";
    widget.state = isResolved ? CommentThreadState.Resolved : CommentThreadState.Unresolved;
    if (known?.remarks.length !== thread.remarks.length && (known || !isResolved)) {
      widget.collapsibleState = CommentThreadCollapsibleState.Expanded;
    }
  }
}

function keyOf({ workspace, id }: Thread): string {
  return `${workspace} ${id} `;
}

/** A body that is a string is drawn as plain text. */
function commentsOf({ remarks, diff }: Thread): Comment[] {
  const mode = CommentMode.Preview;
  const said = remarks.map(({ author, text, time }) => ({
    mode,
    author: { name: author },
    body: text,
    timestamp: new Date(time * 1000),
  }));
  // Each line starts with a sign, so none can close the block.
  const body = new MarkdownString(["```diff", ...diff, "```"].join("\n"));
  return diff.length ? [...said, { mode, author: { name: "Then and now" }, body }] : said;
}

/** VS Code has emptied its input box by now, so a refused text is put where it can be copied. */
function keepUnsent(thread: CommentThread, body: string): void {
  const unsent = { mode: CommentMode.Preview, author: { name: "Not sent" }, body };
  thread.comments = [...thread.comments, unsent];
}
