export default function hashline(pi) {
  let isContinuing = false;
  let askedAt;
  const send = (event, { cwd, sessionManager }) =>
    askHashline({ ...event, cwd, sessionId: sessionManager.getSessionId(), isContinuing, askedAt });
  const message = (content) => ({ customType: "hashline", content, display: true });

  pi.on("session_start", () => {
    const server = { command: PROGRAM, args: ["mcp", "--rows", "numbered"], exposure: "direct" };
    if (isActing()) pi.registerMcpServer("hashline", server);
  });
  pi.on("before_agent_start", async ({ type, prompt }, context) => {
    if (prompt === undefined) return; // An extension started this run.
    isContinuing = false;
    // A session may have a parent without its messages. A fork's are older than the fork.
    const header = context.sessionManager.getHeader();
    const isFork = context.sessionManager.getEntries()[0]?.timestamp < header?.timestamp;
    const parentSession = isFork ? header.parentSession : undefined;
    const { note } = await send({ type, prompt, parentSession }, context);
    if (note) return { message: message(note) };
  });
  pi.on("turn_start", () => void (askedAt = Date.now() / 1000));
  pi.on("tool_call", async (event, context) => {
    const { deny } = await send(event, context);
    if (deny) return { block: true, reason: deny };
  });
  pi.on("tool_result", async (event, context) => {
    const { note, output } = await send(event, context);
    if (!note && output === undefined) return;
    const shown = output === undefined ? event.content : [{ type: "text", text: output }];
    const content = note ? [...shown, { type: "text", text: note }] : shown;
    return { content, structuredContent: event.structuredContent };
  });
  pi.on("session_compact", ({ type }, context) => send({ type }, context));
  pi.on("agent_before_settle", async ({ type, outcome, entries }, context) => {
    if (outcome !== "completed") return;
    const { keepGoing } = await send({ type }, context);
    if (!keepGoing) return;
    isContinuing = true;
    const entry = { type: "custom_message", ...message(keepGoing) };
    return { entries: [...entries, entry], continue: true };
  });
}
