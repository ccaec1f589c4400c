// The control API, over the console's own server.

const KEY = "ferrule-key";

/** Why an operation failed, and what to do about it. */
export class Fault extends Error {
  /** @param {{ message: string, fix?: string | null, locked?: boolean, signedOut?: boolean }} fault */
  constructor({ message, fix = null, locked = false, signedOut = false }) {
    super(message);
    this.fix = fix;
    this.locked = locked;
    this.signedOut = signedOut;
  }

  /** @param {unknown} error */
  static of(error) {
    return error instanceof Fault ? error : new Fault({ message: String(error) });
  }
}

/** Moves the key that a link has brought from the address to this origin's storage. */
export function takeKey() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (!key) return;
  localStorage.setItem(KEY, key);
  history.replaceState(null, "", location.pathname);
}

/**
 * Runs an operation, and gives its answer or throws a `Fault`.
 *
 * @param {string} operation
 * @param {object} [input]
 * @param {{ onProgress?: (news: string) => void, signal?: AbortSignal }} [options]
 * @returns {Promise<any>}
 */
export function ask(operation, input = {}, { onProgress, signal } = {}) {
  return exchange(operation, { method: "POST", body: JSON.stringify(input), signal }, onProgress);
}

/**
 * Hears `change`, `call` or `tick` whenever a page should look again, until that fails.
 *
 * @param {(notice: string) => void} onNotice
 * @param {AbortSignal} signal
 */
export function listen(onNotice, signal) {
  return exchange("live", { signal }, onNotice);
}

/**
 * @param {string} path
 * @param {RequestInit} request
 * @param {(news: string) => void} [onProgress]
 */
async function exchange(path, request, onProgress) {
  try {
    const headers = { [KEY]: localStorage.getItem(KEY) ?? "" };
    const response = await fetch(`/api/${path}`, { ...request, headers });
    if (response.status === 413) throw new Fault({ message: "that is too much to send at once" });
    for await (const line of lines(response)) {
      const reply = JSON.parse(line);
      if ("done" in reply) return reply.done;
      if (reply.failed) throw new Fault({ ...reply.failed, signedOut: response.status === 401 });
      onProgress?.(reply.progress);
    }
  } catch (error) {
    if (error instanceof Fault || request.signal?.aborted) throw error;
  }
  throw new Fault({ message: "the daemon does not answer", fix: "run `ferrule console` again" });
}

/** @param {Response} response */
async function* lines(response) {
  const [reader, decoder] = [response.body?.getReader(), new TextDecoder()];
  let rest = "";
  for (let read; (read = await reader?.read())?.value !== undefined; ) {
    const pieces = decoder.decode(read?.value, { stream: true }).split("\n");
    pieces[0] = rest + pieces[0];
    rest = pieces.pop() ?? "";
    yield* pieces;
  }
}
