// A figure over time, as steps: a table's totals hold until its next commit.

import { fill, h, svg } from "./dom.js";
import { timestamp } from "./format.js";

/** @typedef {{ms: number, value: number, href: string}} Point */
/** @typedef {Point & {x: number, y: number}} Placed in percent of the plot */

/** @type {(points: Point[], top: number) => Placed[]} */
function place(points, top) {
  const times = points.map((point) => point.ms);
  const start = Math.min(...times);
  const span = Math.max(...times) - start;
  // The last value gets a stretch of its own, or it would not show.
  return points.map((point) => ({
    ...point,
    x: span ? (96 * (point.ms - start)) / span : 0,
    y: 100 - (top ? (100 * point.value) / top : 0),
  }));
}

/** @param {Placed[]} placed */
function drawing([first, ...rest]) {
  const line = `M${first.x} ${first.y}${rest.map(({ x, y }) => `H${x}V${y}`).join("")}H100`;
  return svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path.rules", { d: "M0 0H100M0 50H100M0 100H100" }),
    svg("path.area", { d: `${line}V100H${first.x}z` }),
    svg("path.line", { d: line }),
  );
}

/**
 * Pointing at it shows the value then, and a click follows that point's link.
 * @param {string} title
 * @param {Point[]} points oldest first
 * @param {(value: number) => string} format
 */
export function chart(title, points, format) {
  const label = h("span.label", title);
  if (!points.length) return h("figure.chart", label, h("p.muted", "The writers recorded none."));

  const top = Math.max(...points.map((point) => point.value));
  const placed = place(points, top);
  const last = placed[placed.length - 1];
  const [value, moment, marker] = [h("strong"), h("span.muted"), h("span.marker")];
  /** @param {Placed} point */
  const show = (point) => {
    fill(value, format(point.value));
    fill(moment, timestamp(point.ms));
    marker.style.left = `${point.x}%`;
    marker.style.top = `${point.y}%`;
    plot.href = point.href;
  };
  /** @param {PointerEvent} event */
  const onpointermove = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    show(placed.findLast(({ x }) => x <= (100 * (clientX - left)) / width) ?? placed[0]);
  };
  const plot = h(
    "a.plot",
    { onpointermove, onpointerleave: () => show(last), tabindex: -1, "aria-hidden": "true" },
    drawing(placed),
    top > last.value && h("span.peak", `Peak ${format(top)}`),
    marker,
  );
  const ends = [placed[0], last].map(({ ms }) => h("span", timestamp(ms).slice(0, 16)));
  show(last);
  return h("figure.chart", h("figcaption", label, moment, value), plot, h("div.axis", ends));
}
