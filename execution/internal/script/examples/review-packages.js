// Reviews each package's part of a change with its own specialist. `coagent8 roles` lists them.
//   coagent8 script review-packages --arg roles=api=security,store=performance [--arg scope=base:main]
const { roles = "", scope } = context.args;
const packages = String(roles).split(",").map((pair) => pair.split("=").map((word) => word.trim()));
if (packages.some((pair) => pair.length !== 2 || pair.includes(""))) throw new Error("Give the argument roles as PATH=ROLE,PATH=ROLE.");

// The project's checks are the same for all, so only the first review runs them.
const reviews = await Promise.allSettled(packages.map(([path, role], i) => tools.review({ scope, paths: [path], role, checks: i === 0 ? undefined : [] })));

return reviews.map((one, i) => {
  const heading = `${packages[i][0]} (${packages[i][1]})`;
  if (one.status === "rejected") return `${heading}: not reviewed. ${one.reason.message}`;
  const { verdict, reasons = [], notes = [], findings = [] } = one.value;
  return [[`${heading}: ${verdict}`, ...reasons, ...notes].join("; "), ...findings.map((f) => `- [${f.severity}] ${f.file}:${f.line} ${f.problem}`)].join("\n");
}).join("\n\n");
