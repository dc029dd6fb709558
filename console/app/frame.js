// What surrounds every page.

import { endSession } from "../api/session.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toasts } from "../ui/toast.js";
import { iconButton } from "../ui/widgets.js";
import { href } from "./links.js";
import { openPalette } from "./palette.js";
import { switchTheme } from "./theme.js";
import { tree } from "./tree.js";

/** @type {(principal: string, main: HTMLElement) => Child} */
export function frame(principal, main) {
  const logo = h("img", { src: "console/style/logo.svg", alt: "" });
  const account = h(
    "footer",
    h("span.avatar", { "aria-hidden": "true" }, [...principal][0]),
    h("span.account", principal),
    iconButton("Switch between light and dark", switchTheme, "theme"),
    iconButton("Sign out", () => endSession(), "signOut"),
  );
  const sidebar = h(
    "aside.sidebar",
    h("a.brand", { href: href() }, logo, "Kochab"),
    h("button.finder", { onclick: openPalette }, icon("search"), "Search", h("kbd", "/")),
    tree,
    account,
  );
  const skip = h("button.skip.button", { onclick: () => main.focus() }, "Skip to the page");
  return [skip, h("div.frame", sidebar, main), fill(toasts)];
}
