// Who is signed in. The token is kept so that other tabs share it; the secret is never kept.

/** @typedef {{token: string, principal: string, realm: string, expiresMs: number}} Session */

const KEY = "kochab.session";

/** @returns {Session | null} */
export function session() {
  const kept = JSON.parse(localStorage.getItem(KEY) ?? "null");
  if (kept && kept.expiresMs > Date.now()) return kept;
  localStorage.removeItem(KEY);
  return null;
}

/** @param {Session | null} next */
export function setSession(next) {
  if (next) localStorage.setItem(KEY, JSON.stringify(next));
  else localStorage.removeItem(KEY);
  dispatchEvent(new StorageEvent("storage", { key: KEY }));
}

/** @param {() => void} listener called when this tab or another signs in or out */
export function onSessionChange(listener) {
  addEventListener("storage", (event) => event.key === KEY && listener());
}
