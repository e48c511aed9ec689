// Asks several agents at once, and has one more weigh their answers.
//   coagent8 script second-opinions --arg q="Should the cache be per user?" [--arg backends=codex,claude] [--arg judge=claude]
const { q, backends = "codex,claude", judge } = context.args;
if (!q) throw new Error("Give the question as the argument q.");

const names = String(backends).split(",").map((name) => name.trim());
const asked = await Promise.allSettled(names.map((backend) => tools.consult({ backend, proposal: q })));
const answers = asked.flatMap((one) => (one.status === "fulfilled" ? [one.value.answer] : []));
const missing = asked.flatMap((one, i) => (one.status === "rejected" ? [`No answer from ${names[i]}: ${one.reason.message}`] : []));
if (answers.length === 0) throw new Error(missing.join("\n"));
if (answers.length === 1) return [answers[0], ...missing].join("\n\n");

// The judge is not told who said what.
const weighed = await tools.consult({
  backend: judge,
  proposal:
    `The question was: ${q}\n\nCheck these answers against the code. Say where they differ, which is right, and what you would do.\n\n` +
    answers.map((answer, i) => `Answer ${i + 1}:\n${answer}`).join("\n\n"),
});
return [weighed.answer, ...missing].join("\n\n");
