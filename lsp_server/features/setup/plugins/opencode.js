// Only its title tells which session a fork came from: "A (fork #2)" is a fork of "A (fork #1)".
async function originOf(client, title) {
  const [, start, number] = /^(.*) \(fork #(\d+)\)$/s.exec(title) ?? [];
  if (!number) return undefined;
  const wanted = number === "1" ? start : `${start} (fork #${number - 1})`;
  const { data } = await client.session.list().catch(() => ({}));
  const fitting = data?.filter((session) => session.title === wanted);
  return fitting?.length === 1 ? fitting[0].id : undefined;
}

export const Hashline = async ({ client, directory }) => {
  const parents = new Map();
  const origins = new Map();
  const prompts = new Map();
  const continued = new Set();
  const askedAt = new Map();
  // For each session, since the model was last asked: whether it called a tool, and a check at work.
  const busy = new Set();
  const checks = new Map();
  const send = async (name, input, output) =>
    askHashline({
      hook_event_name: name,
      cwd: directory,
      parentID: parents.get(input.sessionID),
      forkedFrom: await origins.get(input.sessionID),
      isContinuing: continued.has(input.sessionID),
      askedAt: askedAt.get(input.sessionID),
      input,
      output,
    });

  const checkBeforeStop = async (input) => {
    const id = input.sessionID;
    const { keepGoing } = await send("experimental.text.complete", input);
    if (!keepGoing) return;
    continued.add(id);
    // Without these, the message would switch from a read-only agent to the default one.
    const { agent, model, system, tools } = prompts.get(id);
    const parts = [{ type: "text", text: keepGoing, synthetic: true }];
    const body = { agent, model, variant: model?.variant, system, tools, parts, noReply: true };
    await client.session.prompt({ path: { id }, body }).catch(() => {});
  };

  return {
    "chat.params": async (input) => {
      askedAt.set(input.sessionID, Date.now() / 1000);
      busy.delete(input.sessionID);
    },
    "tool.execute.before": async (input, output) => {
      busy.add(input.sessionID);
      await checks.get(input.sessionID); // A stop would end the call that begins here.
      continued.delete(input.sessionID);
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
      prompts.set(input.sessionID, output.message);
      if (output.parts.every((part) => part.synthetic)) return; // No person wrote it.
      continued.delete(input.sessionID);
      const parts = output.parts.filter((part) => part.type === "text");
      const { note } = await send("chat.message", input, { parts });
      if (!note) return;
      const { id, sessionID, messageID } = output.parts.at(-1);
      const part = { sessionID, messageID, type: "text", text: note, synthetic: true };
      output.parts.push({ id: `${id}h`, ...part }); // Parts are sorted by id.
    },
    // `opencode run` exits at `session.idle` without waiting for a plugin. It does wait for this
    // hook, and then answers a message that was added meanwhile.
    "experimental.text.complete": async (input) => {
      const id = input.sessionID;
      if (parents.get(id) || busy.has(id) || !prompts.has(id)) return;
      checks.set(id, checkBeforeStop(input));
      await checks.get(id);
    },
    event: async ({ event }) => {
      if (event.type === "session.created") {
        const { id, parentID, title } = event.properties.info;
        parents.set(id, parentID);
        origins.set(id, originOf(client, title));
      } else if (event.type === "session.compacted") {
        await send(event.type, event.properties);
      }
    },
  };
};
