// Asking the server. Every failure is an Error with a message for the user, and a `status`.

export function address(path, query = {}) {
  const pairs = Object.entries(query)
    .flatMap(([name, value]) => [value].flat().map((each) => [name, each]))
    .filter(([, value]) => value !== undefined && value !== null);
  return `api/${path}${pairs.length ? `?${new URLSearchParams(pairs)}` : ""}`;
}

/** The files that this tab has uploaded, by id: a restarted studio has to be given them again. */
export const uploads = new Map();

export async function request(path, given = {}, { mayUpload = true } = {}) {
  const { query, json, body, keepalive } = given;
  const options = json
    ? { body: JSON.stringify(json), headers: { "Content-Type": "application/json" } }
    : { body };
  let response;
  try {
    const method = given.method ?? (options.body ? "POST" : "GET");
    response = await fetch(address(path, query), { ...options, method, keepalive });
  } catch {
    throw Object.assign(new Error("the studio is not running"), { status: 0 });
  }
  if (response.ok) return response;
  const { error, lost, isLackOfFaces } = await response.json().catch(() => ({}));
  if (mayUpload && uploads.has(lost)) {
    const send = (file) => request("uploads", { query: { name: file.name }, body: file });
    await Promise.allSettled([...uploads.values()].map(send));
    return request(path, given, { mayUpload: false });
  }
  const message = error ?? "something went wrong in the studio: its terminal says more";
  throw Object.assign(new Error(message), { status: response.status, isLackOfFaces });
}

export const ask = async (path, options) => (await request(path, options)).json();

export const bitmapOf = async (response) => createImageBitmap(await response.blob());

export function saveLink(href, name = "") {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

export async function saveResponse(response) {
  const name = response.headers.get("Content-Disposition").split("''")[1];
  const href = URL.createObjectURL(await response.blob());
  saveLink(href, decodeURIComponent(name));
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Calls `task` one at a time. Of the calls that arrive meanwhile, only the last is made. */
export function latestOnly(task) {
  let running = null;
  let waiting = null;
  async function drain() {
    try {
      while (waiting) {
        const given = waiting;
        waiting = null;
        await task(...given);
      }
    } finally {
      running = null;
    }
  }
  return (...given) => {
    waiting = given;
    return (running ??= drain());
  };
}

export const settings = await ask("settings");
