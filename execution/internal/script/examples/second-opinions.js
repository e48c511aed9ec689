// Asks several agents at once, and has one more weigh their answers.
//   coagent8 script second-opinions --arg q="Should the cache be per user?" [--arg backends=codex,claude]
const { q, backends = "codex,claude" } = context.args;
if (!q) throw new Error("Give the question as the argument q.");

const asked = await Promise.allSettled(backends.split(",").map((backend) => tools.consult({ backend, proposal: q })));
const answers = asked.flatMap((one) => (one.status === "fulfilled" ? [one.value] : []));
if (answers.length === 0) return Promise.reject(asked.find((one) => one.status === "rejected").reason);

const verdict = await tools.consult({
  proposal:
    `The question was: ${q}\n\nCheck these answers against the code. Say where they differ, which is right, and what you would do.\n\n` +
    answers.map((one, i) => `Answer ${i + 1}:\n${one.answer}`).join("\n\n"),
});
return verdict.answer;
