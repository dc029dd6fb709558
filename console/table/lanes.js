// The lines that join snapshots to their parents. Main keeps the first lane.

import { svg } from "../ui/dom.js";

const MAX_LANES = 8;
const LANE_WIDTH = 16;
const ROW_HEIGHT = 56;
const MIDDLE = ROW_HEIGHT / 2;

/** @typedef {{lane: number, arriving: number[], passing: number[], continues: boolean}} Row */

/** @type {(snapshots: Snapshot[]) => Row[]} */
function assignLanes(snapshots) {
  /** @type {(string | null)[]} the snapshot that each lane is heading for */
  const heading = [null];
  return snapshots.map((snapshot) => {
    const id = snapshot["snapshot-id"];
    const used = [...heading.keys()].filter((lane) => heading[lane]);
    const arriving = used.filter((lane) => heading[lane] === id);
    const passing = used.filter((lane) => heading[lane] !== id);
    const free = [...heading, null].findIndex((target, lane) => lane > 0 && !target);
    const lane = snapshot["on-main"] ? 0 : (arriving[0] ?? free);

    arriving.forEach((each) => (heading[each] = null));
    heading[lane] = snapshot["parent-snapshot-id"];
    return { lane, arriving, passing, continues: heading[lane] !== null };
  });
}

/** @param {number} lane */
const xOf = (lane) => (Math.min(lane, MAX_LANES - 1) + 0.5) * LANE_WIDTH;

/** @type {(shape: string, lane: number, attributes: Attributes) => SVGElement} */
const mark = (shape, lane, attributes) => svg(`${shape}.${lane ? "aside" : "main"}`, attributes);

/** @type {(snapshots: Snapshot[]) => SVGElement[]} a drawing for each, newest first */
export function laneDrawings(snapshots) {
  const rows = assignLanes(snapshots);
  const width = xOf(Math.max(0, ...rows.map((row) => row.lane))) + LANE_WIDTH / 2;
  return rows.map(({ lane, arriving, passing, continues }) => {
    const x = xOf(lane);
    return svg(
      "svg.lanes",
      { width, height: ROW_HEIGHT, "aria-hidden": "true" },
      passing.map((each) => mark("path", each, { d: `M${xOf(each)} 0V${ROW_HEIGHT}` })),
      arriving.map((each) =>
        mark("path", each, { d: `M${xOf(each)} 0Q${xOf(each)} ${MIDDLE} ${x} ${MIDDLE}` }),
      ),
      continues && mark("path", lane, { d: `M${x} ${MIDDLE}V${ROW_HEIGHT}` }),
      mark("circle", lane, { cx: x, cy: MIDDLE, r: 4 }),
    );
  });
}
