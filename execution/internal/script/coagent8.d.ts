// What a coagent8 script can use. `coagent8 script --types` prints this file.

declare namespace coagent8 {
  interface TurnArguments {
    /** auto (the default), smart_quota, or a backend such as codex or claude. */
    backend?: string;
    model?: string;
    reasoning_effort?: string;
    /** USD per million output tokens. */
    output_price_below?: number;
    /** One that `coagent8 roles` lists. */
    role?: string;
    /** 2 to 5 of [ROLE=]backend[:model]. */
    panel?: string[];
    /** The session to continue. */
    session_handle?: string;
    /** A script's calls end with it, so none can be detached. */
    mode?: "sync" | "async";
    timeout_ms?: number;
    workspace_path?: string;
  }

  interface ConsultArguments extends TurnArguments {
    proposal: string;
    task_type?: string;
    /** Paths to read first. The call is replayed only while they are unchanged. */
    context_files?: string[];
    specific_questions?: string[];
    /** A handle whose result it starts from. */
    from?: string;
    /** A JSON Schema for the result's data. */
    schema?: object;
  }

  interface ReviewArguments extends TurnArguments {
    /** uncommitted (the default), staged, commit:REV, A..B, base:REF, since or since:REF. */
    scope?: string;
    paths?: string[];
    instructions?: string;
    /** Commands; by default those of .coagent8.json. */
    checks?: string[];
    dry_run?: boolean;
    prove?: boolean;
    max_cost_usd?: number;
  }

  interface DelegateArguments extends TurnArguments {
    task?: string;
    from?: string;
    /** Paths that it may change. */
    scope?: string[];
    /** Patterns that it may not. */
    protect?: string[];
    checks?: string[];
    /** auto, none or backend[:model]. */
    reviewer?: string;
    max_rounds?: number;
    max_cost_usd?: number;
    /** With a task, apply it if it passes. With only session_handle, apply that patch. */
    apply?: boolean;
  }

  interface SessionArguments {
    action: "list" | "result" | "history" | "diff" | "close";
    session_handle?: string;
    cursor?: string;
    limit?: number;
    delete_history?: boolean;
    workspace_path?: string;
  }

  interface CancelArguments {
    session_handle: string;
    workspace_path?: string;
  }

  interface DoctorArguments {
    backend?: string;
    scope?: "models" | "health";
    detail?: "summary" | "full";
  }

  /** The usual members of what --json prints. result.schema.json has all. */
  interface Result {
    answer: string | null;
    backend: string | null;
    model: string | null;
    /** Null at run time for a result that has no session, such as doctor's. */
    session_handle: string;
    state: "ready" | "running" | "finished" | null;
    duration_ms: number;
    usage: { input_tokens: number; output_tokens: number; list_price_usd: number | null } | null;
    members?: { name: string; answer: string; session_handle: string | null; error: Failure | null }[];
    /** It is from an earlier run of the script. */
    replayed?: boolean;
    notices: string[];
    warnings: string[];
    [other: string]: unknown;
  }

  interface Answer extends Result {
    /** With schema: the answer, validated. */
    data?: any;
  }

  interface Review extends Result {
    verdict?: "READY" | "BLOCKED";
    reasons?: string[];
    /** What qualifies the verdict or outcome, such as "the original tests fail". */
    notes?: string[];
    findings?: { id?: string; severity: "P1" | "P2" | "P3"; file: string; line: number; problem: string; evidence: string; fix: string }[];
    checks?: { command: string; status: "PASS" | "FAIL" | "NOT_RUN"; exit_code: number | null; output: string }[];
  }

  interface Delegation extends Review {
    outcome?: "passed" | "no_changes" | "out_of_scope" | "checks_failed" | "review_blocked" | "stalled" | "budget_spent" | "failed" | "gave_up";
    changed?: string[];
    applied?: boolean;
  }

  interface Failure {
    code: string;
    message: string;
    retryable: boolean;
  }

  /** What a failed call rejects with. */
  interface CallError extends Error, Failure {
    result: Result;
  }

  type Tools = Readonly<{
    consult(given: ConsultArguments): Promise<Answer>;
    review(given?: ReviewArguments): Promise<Review>;
    delegate(given: DelegateArguments): Promise<Delegation>;
    session(given: SessionArguments): Promise<Answer & Delegation>;
    cancel(given: CancelArguments): Promise<Result>;
    doctor(given?: DoctorArguments): Promise<Result>;
  }>;

  type Context = Readonly<{
    /** Strings from --arg, and any JSON from an agent. */
    args: Readonly<Record<string, any>>;
    /** The repository's folder. */
    workspace: string;
    limits: Readonly<{
      sourceBytes: number; memoryBytes: number; timeMs: number; calls: number; atOnce: number; resultBytes: number;
      timeoutMs: number; maxCostUsd: number | null;
    }>;
    telemetry: Readonly<{ emitProgress(...values: unknown[]): void }>;
  }>;
}

declare const tools: coagent8.Tools;
declare const context: coagent8.Context;

/** It writes to the session's history. */
interface Console {
  log(...values: unknown[]): void;
  info(...values: unknown[]): void;
  warn(...values: unknown[]): void;
  error(...values: unknown[]): void;
  debug(...values: unknown[]): void;
}
declare var console: Console;
