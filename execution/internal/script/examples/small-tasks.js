// Delegates several small tasks at once, and keeps those that pass. Your files change only with apply=yes.
//   coagent8 script small-tasks --arg tasks="$(cat tasks.txt)" [--arg apply=yes]
// tasks has one on each line, or is a list. Each is checked alone, so run your checks once all are applied.
const { tasks = "", apply } = context.args;
const list = (Array.isArray(tasks) ? tasks : String(tasks).split("\n")).map((task) => task.trim()).filter(Boolean);
if (list.length === 0) throw new Error("Give the argument tasks, with one task on each line.");

const done = await Promise.allSettled(list.map((task) => tools.delegate({ task })));

/** @param {PromiseSettledResult<coagent8.Delegation>} one */
async function keep(one) {
  if (one.status === "rejected") return `failed: ${one.reason.message}`;
  const { outcome, notes, session_handle } = one.value;
  if (outcome !== "passed") return `dropped: ${outcome}`;
  // A pass may have had no checks, or may rest on the worker's own changes to the tests.
  const noted = notes ? ` (${notes.join("; ")})` : "";
  if (apply !== "yes" && apply !== true) return `passed${noted}: coagent8 apply ${session_handle}`;
  return tools.delegate({ session_handle, apply: true }).then(() => `applied${noted}`, (error) => `passed${noted}, but not applied: ${error.message}`);
}

const lines = [];
for (const [i, one] of done.entries()) lines.push(`${list[i]}\n  ${await keep(one)}`);
return lines.join("\n");
