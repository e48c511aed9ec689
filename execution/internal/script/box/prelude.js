// @ts-check
// Runs before a script. It gives it `tools`, `context` and `console`, takes away every way to make code from text, and
// freezes all that is built in. Its value is the function by which the box starts the script and settles its calls.
(() => {
  "use strict";
  /** @typedef {{args: object, workspace: string, limits: {calls: number}, tools: string[]}} Settings */
  /** @typedef {{error: {code: string, message: string, retryable: boolean} | null}} Outcome */
  /** @typedef {{resolve: (outcome: Outcome) => void, reject: (error: Error) => void, error: Error}} OpenCall */

  const global = /** @type {Record<string, unknown>} */ (/** @type {unknown} */ (globalThis));
  const bridge = /** @type {(message?: string) => string} */ (global.__coagent8);
  delete global.__coagent8;
  /** @type {Settings} */
  const settings = JSON.parse(bridge());
  const maxLine = 4000;
  const maxArguments = 5 << 20;
  let linesLeft = 1000;
  let calls = 0;
  /** @type {Map<number, OpenCall>} */
  const open = new Map();

  /** @param {Record<string, string | number | undefined>} message */
  const send = (message) => void bridge(JSON.stringify(message));

  /** @param {unknown} value */
  const show = (value) => {
    try {
      return typeof value === "object" && value !== null && !(value instanceof Error) ? String(JSON.stringify(value)) : String(value);
    } catch {
      return "[a value that cannot be shown]";
    }
  };

  /** @param {string} type */
  const printer = (type) => (/** @type {unknown[]} */ ...values) => {
    if (linesLeft-- >= 0) {
      send({ type, text: linesLeft < 0 ? "(further lines are left out)" : values.map(show).join(" ").slice(0, maxLine) });
    }
  };

  /** @param {string} tool */
  const caller = (tool) => (/** @type {unknown} */ given = {}) => {
    // Made now, so that it has the line of the call.
    const error = new Error();
    return new Promise((resolve, reject) => {
      const text = JSON.stringify(given) ?? "";
      if (text.length > maxArguments) {
        throw Object.assign(error, { message: `The arguments of ${tool} are over 5 MiB. Name files instead of pasting them.`, code: "INPUT_LIMIT" });
      }
      if (++calls > settings.limits.calls) {
        send({ type: "fault", kind: "calls", stack: error.stack, text: `The script made more than ${settings.limits.calls} calls. Give each call more to do.` });
        return;
      }
      open.set(calls, { resolve, reject, error });
      send({ type: "call", id: calls, tool, text, stack: error.stack });
    });
  };

  /**
   * @param {unknown} thrown
   * @returns {string}
   */
  const describe = (thrown) => {
    if (thrown instanceof AggregateError) {
      // Promise.any gives it no message of its own.
      return [show(thrown), ...thrown.errors.map(describe)].join("\n");
    }
    return thrown instanceof Error && "code" in thrown && typeof thrown.code === "string" ? `${thrown.code}: ${thrown.message}` : show(thrown);
  };

  /**
   * @param {string} kind
   * @param {unknown} thrown
   * @param {string} opening
   */
  const fail = (kind, thrown, opening = "") => {
    let text = "The script threw a value that cannot be read.";
    let stack = "";
    try {
      text = describe(thrown);
      stack = thrown instanceof Error ? String(thrown.stack) : "";
    } finally {
      send({ type: "fault", kind, text: opening + text.slice(0, maxLine), stack: stack.slice(0, 10 * maxLine) });
    }
  };

  /** @param {unknown} value */
  const finish = (value) => {
    try {
      send({ type: "done", text: typeof value === "string" ? value : (JSON.stringify(value) ?? "") });
    } catch (error) {
      fail("result", error, "The result cannot be given as JSON. ");
    }
  };

  global.tools = Object.fromEntries(settings.tools.map((tool) => [tool, caller(tool)]));
  global.context = { args: settings.args, workspace: settings.workspace, limits: settings.limits, telemetry: { emitProgress: printer("progress") } };
  global.console = Object.fromEntries(["log", "info", "warn", "error", "debug"].map((level) => [level, printer("log")]));

  // Each kind of function has a constructor of its own, which compiles text as eval does.
  const kinds = [function () {}, async function () {}, function* () {}, async function* () {}].map(Object.getPrototypeOf);
  for (const prototype of kinds) {
    const refuse = function () {
      throw new TypeError("A script cannot make code from text.");
    };
    Object.defineProperty(prototype, "constructor", { value: Object.assign(refuse, { prototype }) });
  }
  delete global.eval;
  delete global.Function;

  // A frozen property cannot be shadowed by assignment either, as `this.name = ...` in a subclass of Error does.
  const errors = [Error, TypeError, RangeError, SyntaxError, ReferenceError, AggregateError].map((kind) => kind.prototype);
  /** @type {unknown[]} */
  const unfrozen = [globalThis, ...kinds];
  for (const prototype of [Object.prototype, ...errors]) {
    for (const key of ["name", "message", "constructor", "toString", "toLocaleString", "valueOf", "hasOwnProperty"]) {
      if (Object.hasOwn(prototype, key)) {
        const value = Reflect.get(prototype, key);
        unfrozen.push(value);
        Object.defineProperty(prototype, key, {
          get: () => value,
          set(own) {
            Object.defineProperty(this, key, { value: own, writable: true, enumerable: true, configurable: true });
          },
        });
      }
    }
  }

  // No global leads to the prototypes of these.
  const iterator = /** @type {{from: (source: object) => object}} */ (global.Iterator);
  const values = /** @type {{map: (each: Function) => object}} */ (/** @type {unknown} */ ([].values()));
  const hidden = [values, values.map(String), iterator.from({ next() {} }), new Map().values(), new Set().values(), ""[Symbol.iterator](), "".matchAll(/a/g)];
  unfrozen.push(...hidden.map(Object.getPrototypeOf));
  // A set's loop also visits what is added on the way. Every script waits for this, so it does the least that it can.
  const reached = new Set(unfrozen);
  const { freeze, getPrototypeOf, getOwnPropertyDescriptor } = Object;
  for (const value of reached) {
    const isFunction = typeof value === "function";
    if (isFunction || (typeof value === "object" && value !== null)) {
      reached.add(getPrototypeOf(freeze(value)));
      const keys = Reflect.ownKeys(value);
      // Most are functions with only a length and a name.
      for (let i = isFunction && keys[0] === "length" && keys[1] === "name" ? 2 : 0; i < keys.length; i++) {
        const property = /** @type {PropertyDescriptor} */ (getOwnPropertyDescriptor(value, keys[i]));
        "value" in property ? reached.add(property.value) : reached.add(property.get).add(property.set);
      }
    }
  }

  /**
   * @param {number | (() => unknown)} subject the script, or the id of a call
   * @param {string} encoded that call's result
   */
  return (subject, encoded) => {
    if (typeof subject !== "number") {
      (async () => subject())().then(finish, (thrown) => fail("exception", thrown));
      return;
    }
    const call = /** @type {OpenCall} */ (open.get(subject));
    open.delete(subject);
    /** @type {Outcome} */
    const result = JSON.parse(encoded);
    result.error ? call.reject(Object.assign(call.error, result.error, { result })) : call.resolve(result);
  };
})();
