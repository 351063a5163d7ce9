/** What the server adds to the Language Server Protocol. */

import type {
  CreateFile,
  DeleteFile,
  Location,
  MessageActionItem,
  Position,
  Range,
  RenameFile,
  ShowMessageRequestParams,
  TextDocumentEdit,
  TextDocumentIdentifier,
  WillSaveTextDocumentParams,
} from "vscode-languageclient";

interface OfDocument {
  textDocument: TextDocumentIdentifier;
}

interface TextOfRange {
  params: OfDocument & { range: Range };
  result: { text: string };
}

/** Lines from 0, without the last. */
export type Span = [start: number, stop: number];

export interface Preview {
  edits: number;
  unverified: number;
  /** The name of the workspace's folder. */
  folder: string;
  warnings: string[];
  files: { uri: string; name: string; newName?: string; before: string; after: string }[];
}

export interface MapSymbol {
  name: string;
  qualifiedName: string;
  kind: string;
  signature: string;
  anchor: string;
  range: Range;
  selectionRange: Range;
  children: MapSymbol[];
}

export interface StructuralMap {
  language: string;
  version: string;
  partial: boolean;
  imports: string[];
  symbols: MapSymbol[];
}

export interface CachedResult {
  id: string | number;
  workspace: string;
  kind: string;
  prompt: string;
  agent: string | null;
  fresh: boolean;
  reason: string | null;
  hits: number;
  bytes: number;
}

export interface TrackedDocument {
  path: string;
  uri: string;
  tier: string;
  action: "load" | "reuse";
  reason: string;
}

export interface Track {
  workspace: string;
  track: string;
  phase: string | null;
  service: string | null;
  documents: TrackedDocument[];
  /** What would keep the next phase from being entered. */
  problems: string[];
}

/** One run of lines that an agent's session wrote, or a file that it created, removed or renamed. */
export interface Change {
  /** Unique within its workspace. */
  id: number;
  /** What a decision names, so that it takes nothing that was added to the change since. */
  parts: number[];
  workspace: string;
  /** The name of its checkout, if that is not one of the window's folders. */
  worktree: string | null;
  session: string;
  client: string;
  /** The latest of the turns that made it, and that turn's title. */
  turn: number;
  title: string;
  /** False if someone else may have made it while the session's command ran. */
  sure: boolean;
  committed: boolean;
  uri: string;
  path: string;
  kind: "edit" | "create" | "remove" | "rename";
  /** A change is touched once someone else has edited its lines. */
  state: "pending" | "touched";
  /** Whole lines of the current text. It is empty where lines were only deleted. */
  range: Range;
  before: string;
  after: string;
  summary: string;
}

/** What one prompt brought about, as far as that is still listed. */
export interface Turn
  extends Pick<Change, "workspace" | "worktree" | "session" | "client" | "title"> {
  id: number;
  time: number;
  added: number;
  removed: number;
  changes: Change[];
}

export interface Thread {
  id: number;
  workspace: string;
  uri: string;
  /** Of the document that `range` is in, if it is open. */
  version: number | null;
  range: Range;
  state: "open" | "changed" | "resolved";
  remarks: { author: string; text: string; time: number }[];
  /** The lines then and now, if they have changed. */
  diff: string[];
}

export interface EditRequest {
  documentChanges: (TextDocumentEdit | CreateFile | RenameFile | DeleteFile)[];
  /** By URI, the text that the edits were made for, with LF endings. */
  texts: Record<string, string>;
  /** Whether to save the documents that were clean. */
  save: boolean;
  timeoutMs: number;
}

export interface EditResult {
  applied: boolean;
  failureReason?: string;
  failedChange?: number;
  /** It was declined because the text has changed, so the server should try again. */
  changed?: true;
  versions?: Record<string, number>;
  unsaved?: string[];
}

/** The server has shown the user any `error` already. */
interface Outcome {
  error?: { code: string; message: string };
}

export interface Decision {
  workspace: string;
  parts: number[];
  session?: string;
  turn?: number;
  uri?: string;
  range?: Range;
  version?: number;
  reason?: string;
  /** Has the server ask before a rejection changes several files. */
  confirm: boolean;
}

interface Decide {
  params: Decision;
  result: Outcome & { staged?: number };
}

/** What this client declares under `capabilities.experimental.hashline`. */
export const CAPABILITIES = {
  applyEdit: true,
  endHints: true,
  comments: true,
  merge: true,
  review: true,
};

export interface Requests {
  "textDocument/willSaveWaitUntil": { params: WillSaveTextDocumentParams; result: null };
  "hashline/citation": TextOfRange;
  "hashline/rows": TextOfRange;
  "hashline/newPlan": TextOfRange & { result: { uri: string } };
  "hashline/pastedCitation": {
    params: OfDocument & { text: string; source: string };
    result: { text: string };
  };
  "hashline/citedLines": { params: OfDocument; result: Span[] | null };
  "hashline/preview": { params: OfDocument; result: Preview };
  "hashline/map": { params: OfDocument; result: StructuralMap | null };
  "hashline/results": { params: object; result: { entries: CachedResult[] } };
  "hashline/result": { params: Pick<CachedResult, "workspace" | "id">; result: { text: string } };
  "hashline/context": { params: object; result: { tracks: Track[] } };
  "hashline/changes": {
    params: Partial<OfDocument> & { turn?: number; worktrees: boolean };
    result: { changes: Change[]; notes: string[] };
  };
  "hashline/turns": { params: object; result: { turns: Turn[] } };
  "hashline/comments": { params: object; result: { comments: Thread[] } };
  "hashline/beforeChanges": {
    params: OfDocument & { session?: string; turn?: number };
    result: { before: string; after: string };
  };
}

export interface Notifications {
  "hashline/writable": { uris: string[] };
}

export interface ServerRequests {
  "window/showMessageRequest": {
    params: ShowMessageRequestParams;
    result: MessageActionItem | null;
  };
  "hashline/applyEdit": { params: EditRequest; result: EditResult };
  "hashline/save": { params: { uri: string }; result: { saved: boolean } };
  "hashline/isModified": { params: { uri: string }; result: { modified?: boolean } };
}

export interface ServerNotifications {
  "hashline/changesChanged": { uris: string[] };
  "hashline/commentsChanged": object;
}

/** Each takes one argument in `workspace/executeCommand`. */
export interface Commands {
  "hashline.apply": { params: { uri: string; trust: boolean }; result: Outcome };
  "hashline.undo": { params: { uri: string }; result: Outcome };
  "hashline.updateAnchors": { params: { uri: string }; result: Outcome };
  "hashline.toggleHints": { params: { uri?: string }; result: { enabled: boolean } };
  "hashline.clearMaps": { params: object; result: unknown };
  "hashline.clearResults": { params: { uri: string; id?: CachedResult["id"] }; result: unknown };
  "hashline.keep": Decide;
  "hashline.reject": Decide;
  "hashline.stage": Decide;
  "hashline.comment": { params: { uri: string; range: Range; text: string }; result: Outcome };
  "hashline.reply": { params: { uri: string; id: number; text: string }; result: Outcome };
  "hashline.resolve": { params: { uri: string; id: number }; result: Outcome };
}

/** The argument of the citation lens's command, `hashline.showCitations`. */
export interface Citations {
  uri: string;
  position: Position;
  locations: Location[];
}
