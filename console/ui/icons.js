// Line icons, each one path on a grid of 16.

import { svg } from "./dom.js";

/** @type {(x: number, y: number, r: number) => string} */
const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  alert: "M8 2.2 14.5 13.5h-13zM8 6.5v3.2M8 11.6v.1",
  audit: "M3.5 2h9v12h-9zM6 5.5h4M6 8h4M6 10.5h2",
  branch: `${ring(4.5, 3.5, 1.5)}${ring(4.5, 12.5, 1.5)}${ring(11.5, 4.5, 1.5)}M4.5 5v6M11.5 6c0 3-7 1.5-7 5`,
  catalog: "M2.5 4a5.5 2 0 1 0 11 0a5.5 2 0 1 0-11 0v8a5.5 2 0 0 0 11 0V4M2.5 8a5.5 2 0 0 0 11 0",
  check: "M3 8.5 6.5 12 13 4.5",
  chevron: "M6 4l4 4-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  file: "M3.5 2H9l3.5 3.5V14h-9zM9 2v3.5h3.5",
  history: `${ring(8, 8, 6)}M8 4.5V8l2.5 1.5`,
  lock: "M3.5 7h9v7h-9zM5.5 7V4.5a2.5 2.5 0 0 1 5 0V7",
  namespace: "M2 3.5h4l1.5 2H14V13H2z",
  plus: "M8 3v10M3 8h10",
  principal: `${ring(8, 5, 2.7)}M2.5 14c.5-5 10.5-5 11 0`,
  role: "M8 1.8 13 3.5V8c0 3-2 5-5 6.2C5 13 3 11 3 8V3.5z",
  search: `${ring(7, 7, 4.5)}M10.5 10.5 14 14`,
  signOut: "M6.5 2.5h-4v11h4M7 8h7M11.5 5.5 14 8l-2.5 2.5",
  table: "M2 3h12v10H2zM2 6.5h12M6.5 6.5V13",
  tag: "M2.5 2.5h5l6 6-5 5-6-6zM5.4 5.4v.1",
  theme: "M13.5 9.5a5.8 5.8 0 1 1-7-7a5 5 0 0 0 7 7z",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9.5h7l.5-9.5",
  undo: "M5.5 3 2.5 6l3 3M2.5 6h7.3a3.7 3.7 0 0 1 0 7.4H6",
  view: `M1.5 8c3-6 10-6 13 0c-3 6-10 6-13 0z${ring(8, 8, 1.8)}`,
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const attributes = { viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svg(`svg.icon.icon-${name}`, attributes, svg("path", { d: PATHS[name] }));
}
