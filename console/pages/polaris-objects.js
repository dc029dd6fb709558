// What a namespace holds through Polaris's own API: generic tables and policies.

import { get, hasStatus, ifAllowed } from "../api/http.js";
import { namespaceSegments, polarisPath } from "../api/paths.js";
import { h } from "../ui/dom.js";
import { pager } from "../ui/grid.js";
import { card, propertyList } from "../ui/layout.js";
import { disclosure } from "../ui/states.js";

const SWITCHED_OFF = 406;

/** @type {(place: Place, title: string, collection: string) => Promise<Child>} */
async function listCard(place, title, collection) {
  const segments = [...namespaceSegments(place), collection];
  /** @type {(pageToken?: string) => Promise<import("../ui/grid.js").Batch<{name: string}>>} */
  const fetchPage = async (pageToken) => {
    const answer = await get(polarisPath(...segments), { pageToken, pageSize: 100 });
    return { items: answer.identifiers, next: answer["next-page-token"] };
  };
  /** @param {{name: string}} item */
  const row = ({ name }) =>
    disclosure(h("span", name), async () => {
      const { table, policy } = await get(polarisPath(...segments, name));
      const { properties, ...members } = table ?? policy;
      return [
        propertyList(members),
        Object.keys(properties ?? {}).length > 0 && propertyList(properties),
      ];
    });

  const first = await ifAllowed(fetchPage()).catch((error) =>
    hasStatus(error, SWITCHED_OFF) ? null : Promise.reject(error),
  );
  if (!first?.items.length) return null;
  const list = h("div");
  return card(title, [list, pager(list, row, first, fetchPage)]);
}

/** @param {Place} place */
export const polarisObjects = (place) =>
  Promise.all([
    listCard(place, "Generic tables", "generic-tables"),
    listCard(place, "Policies", "policies"),
  ]);
