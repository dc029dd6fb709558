// Starts the console, and shows the page of each address.

import { onSessionChange, requireSession, session } from "../api/session.js";
import { signInPage } from "../pages/sign-in.js";
import { fill, h, keepingFocus } from "../ui/dom.js";
import { failure, latestOnly } from "../ui/states.js";
import { frame } from "./frame.js";
import { currentPath } from "./links.js";
import { openPalette } from "./palette.js";
import { currentRoute } from "./routes.js";
import { applyTheme } from "./theme.js";
import { forgetTree, showInTree } from "./tree.js";

const main = h("main", { tabindex: -1 });
let shownPath = "";

/** @returns {Promise<Page>} */
async function loadPage() {
  try {
    const { route, load } = currentRoute();
    showInTree(route);
    return await load(route);
  } catch (error) {
    showInTree({ catalog: "", namespace: [] });
    return { title: "Error", content: failure(error) };
  }
}

const showWhenLoaded = latestOnly((/** @type {Page} */ page) => {
  if (!requireSession()) return;
  document.title = `${page.title} · Kochab`;
  main.ariaBusy = null;
  const kept = keepingFocus(() => fill(main, page.content));
  if (shownPath !== currentPath()) scrollTo(0, 0);
  shownPath = currentPath();
  if (kept) return;

  /** @type {HTMLElement | null} where a page wants its reader to begin */
  const first = main.querySelector("[data-start]");
  (first ?? main).focus({ preventScroll: true });
  first?.scrollIntoView({ block: "nearest" });
});

function navigate() {
  if (!requireSession()) return;
  main.ariaBusy = "true";
  showWhenLoaded(loadPage());
}

/** @param {string} [notice] */
function start(notice) {
  const current = session();
  // Nothing that one principal saw may be left for the next.
  fill(document.body);
  forgetTree();
  document.title = "Kochab";
  fill(document.body, current ? frame(current.principal, fill(main)) : signInPage(notice));
  if (current) navigate();
  else document.querySelector("input")?.focus();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const typing = event.target instanceof Element && event.target.matches("input, select");
  const asks = event.ctrlKey || event.metaKey ? event.key === "k" : event.key === "/" && !typing;
  if (!asks || document.querySelector("dialog[open]") || !requireSession()) return;
  event.preventDefault();
  openPalette();
}

addEventListener("hashchange", () => {
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  navigate();
});
addEventListener("kochab:changed", () => {
  forgetTree();
  navigate();
});
addEventListener("keydown", onKey);
onSessionChange(start);
applyTheme();
start();
