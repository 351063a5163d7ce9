// Written by `hashline setup opencode`, which also updates and removes this file.
// It hands opencode's events to `hashline hook opencode`. If that fails, the tool still runs.
import { execFile } from "node:child_process";

const PROGRAM = "hashline";
const TIMEOUT_MS = 10_000;

function askHashline(payload) {
  return new Promise((resolve) => {
    const options = { cwd: payload.cwd, timeout: TIMEOUT_MS, shell: PROGRAM.endsWith(".cmd") };
    const program = options.shell ? `"${PROGRAM}"` : PROGRAM;
    const child = execFile(program, ["hook", "opencode"], options, (_error, stdout) => resolve(stdout));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  })
    .then(JSON.parse)
    .catch(() => ({}));
}

export const Hashline = async ({ client, directory }) => {
  const parents = new Map();
  const continued = new Set();
  const send = (name, input, output) =>
    askHashline({
      hook_event_name: name,
      cwd: directory,
      parentID: parents.get(input.sessionID),
      isContinuing: continued.has(input.sessionID),
      input,
      output,
    });

  return {
    "tool.execute.before": async (input, output) => {
      const { deny } = await send("tool.execute.before", input, output);
      if (deny) throw new Error(deny);
    },
    "tool.execute.after": async (input, output) => {
      const reply = await send("tool.execute.after", input, output);
      if (reply.output !== undefined) output.output = reply.output;
      if (!reply.note) return;
      if (typeof output.output === "string") output.output += `\n${reply.note}`;
      else output.content?.push({ type: "text", text: reply.note });
    },
    "chat.message": async (input, output) => {
      if (output.parts.every((part) => part.synthetic)) return; // No person wrote it.
      continued.delete(input.sessionID);
      const parts = output.parts.filter((part) => part.type === "text");
      const { note } = await send("chat.message", input, { parts });
      const last = output.parts.at(-1);
      if (!note || !last) return;
      const { sessionID, messageID } = last;
      const id = `${last.id}h`; // Parts are sorted by id.
      output.parts.push({ id, sessionID, messageID, type: "text", text: note, synthetic: true });
    },
    event: async ({ event }) => {
      if (event.type === "session.created") {
        parents.set(event.properties.info.id, event.properties.info.parentID);
      } else if (event.type === "session.compacted") {
        await send(event.type, event.properties);
      } else if (event.type === "session.idle" && !parents.get(event.properties.sessionID)) {
        const { sessionID: id } = event.properties;
        const { keepGoing } = await send(event.type, event.properties);
        if (!keepGoing) return;
        continued.add(id);
        const parts = [{ type: "text", text: keepGoing, synthetic: true }];
        await client.session.promptAsync({ path: { id }, body: { parts } });
      }
    },
  };
};
