/** Converts between LSP's plain objects and VS Code's classes. Both count in UTF-16. */

import { Location, Position, Range, Uri } from "vscode";
import type * as lsp from "vscode-languageclient";

export function toPosition({ line, character }: lsp.Position): Position {
  return new Position(line, character);
}

export function toRange({ start, end }: lsp.Range): Range {
  return new Range(toPosition(start), toPosition(end));
}

export function toLocation({ uri, range }: lsp.Location): Location {
  return new Location(Uri.parse(uri), toRange(range));
}

/** VS Code's spelling of a URI, which the server's may differ from in escapes and drive letters. */
export function normalized(uri: string): string {
  return Uri.parse(uri).toString();
}

export function fromRange({ start, end }: Range): lsp.Range {
  return {
    start: { line: start.line, character: start.character },
    end: { line: end.line, character: end.character },
  };
}
