/** Makes a double click count as one click. */

const DOUBLE_CLICK_MS = 600;
const recent = new Set<string>();

/** Runs `work`, unless work with the same key is running or has only just started. */
export async function ignoringRepeats(key: string, work: () => Promise<void>): Promise<void> {
  if (recent.has(key)) {
    return;
  }
  recent.add(key);
  const started = Date.now();
  try {
    await work();
  } finally {
    setTimeout(() => recent.delete(key), Math.max(0, started + DOUBLE_CLICK_MS - Date.now()));
  }
}
