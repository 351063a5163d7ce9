// Written by `hashline setup CLIENT`, which also updates and removes this file.
// It hands the client's events to `hashline hook CLIENT`. If that fails, the tool still runs.
import { execFile } from "node:child_process";

const PROGRAM = "hashline";
const IS_USERS = false;
const TIMEOUT_MS = 10_000;

// The client may load both the user's copy of this file and the project's. Then the user's acts.
const USERS_COPY = Symbol.for("hashline.usersCopy");
globalThis[USERS_COPY] ||= IS_USERS;
const isActing = () => IS_USERS || !globalThis[USERS_COPY];

async function askHashline(payload) {
  if (!isActing()) return {};
  return new Promise((resolve) => {
    const options = { cwd: payload.cwd, timeout: TIMEOUT_MS, shell: PROGRAM.endsWith(".cmd") };
    const program = options.shell ? `"${PROGRAM}"` : PROGRAM;
    const child = execFile(program, ["hook", "CLIENT"], options, (_error, stdout) => resolve(stdout));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  })
    .then(JSON.parse)
    .catch(() => ({}));
}

