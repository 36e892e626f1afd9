// The daemon's API. The token is kept for as long as the tab is.

/** @typedef {Record<string, any>} Json */

export class ApiError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @returns {string | null} */
export const token = () => sessionStorage.getItem("token");

/** @param {string | null} value */
export function setToken(value) {
  if (value) sessionStorage.setItem("token", value);
  else sessionStorage.removeItem("token");
}

/** Leaves out what has no value. @param {Json} query @returns {string} */
export function queryString(query) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return text && `?${text}`;
}

/** @param {string} path beneath /v1 @param {Json} [body] makes it a POST @returns {Promise<Response>} */
async function call(path, body) {
  const headers = { Authorization: `Bearer ${encodeURIComponent(token() ?? "")}` };
  const reply = await fetch(`v1${path}`, {
    method: body ? "POST" : "GET",
    headers,
    body: body && JSON.stringify(body),
  }).catch(() => Promise.reject(new ApiError(0, "The daemon cannot be reached.")));
  if (reply.ok) return reply;
  const problem = await reply
    .json()
    .catch(() => ({ detail: `The server answered with status ${reply.status}.` }));
  throw new ApiError(reply.status, problem.detail);
}

/** @param {string} path @param {Json} [query] @returns {Promise<Json>} */
export const get = async (path, query = {}) => (await call(path + queryString(query))).json();

/** @param {string} path @param {Json} body @returns {Promise<Json>} */
export const post = async (path, body) => (await call(path, body)).json();

/** The whole of a paged list. @param {string} path @param {string} key @param {Json} [query] @returns {Promise<Json[]>} */
export async function getAll(path, key, query = {}) {
  /** @type {Json[]} */
  let items = [];
  for (let cursor = ""; cursor !== null;) {
    const page = await get(path, { ...query, cursor });
    [items, cursor] = [items.concat(page[key]), page.next_cursor];
  }
  return items;
}

/** @param {string} path @param {Json} query @param {string} name @returns {Promise<void>} */
export async function download(path, query, name) {
  const href = URL.createObjectURL(await (await call(path + queryString(query))).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
