/** Elements for people and sightings. Text only ever goes in as text. */

const IN_VIEW_MS = 5000;

/**
 * @param {string} tag
 * @param {object} properties
 * @param {...(Node|string)} children
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Times are shown as central wrote them, in the site's zone and not the browser's.
const clock = (/** @type {string} */ time) => time.slice(11, 19);
const day = (/** @type {string} */ time) => time.slice(0, 10);

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {import("./api.js").Person} person */
export function isInView(person) {
  return person.sightings.some((s) => !s.ended && Date.now() - Date.parse(s.end) < IN_VIEW_MS);
}

/**
 * @param {import("./api.js").Sighting} sighting
 * @param {...string} notes
 */
export function sightingTile(sighting, ...notes) {
  const title = `${sighting.camera}, ${clock(sighting.start)} to ${clock(sighting.end)}`;
  const src = `/api/tracks/${sighting.track}/thumbnail`;
  return element(
    "li",
    { title: `${title}, track ${sighting.track}` },
    element("img", { src, alt: "No picture", loading: "lazy" }),
    element("b", {}, sighting.camera),
    ...[clock(sighting.start), ...notes].map((note) => element("small", {}, note)),
  );
}

/** @param {import("./api.js").Hit} hit */
export function hitTile(hit) {
  return sightingTile(hit, day(hit.start), `person ${hit.person ?? "?"}`, `score ${hit.score.toFixed(2)}`);
}

/** @param {import("./api.js").Person} person */
export function personCard(person) {
  const shown = person.sightings.length;
  const about = element(
    "div",
    {},
    element("h2", {}, `Person ${person.person}`),
    element("small", {}, day(person.start)),
    isInView(person)
      ? element("small", { className: "in-view" }, "In view now")
      : element("small", {}, `${clock(person.start)} to ${clock(person.end)}`),
    element("small", {}, counted(person.cameras.length, "camera")),
    element("small", {}, shown < person.count ? `Latest ${shown} of ${person.count} sightings` : ""),
  );
  const tiles = person.sightings.map((sighting) => sightingTile(sighting));
  return element("article", { className: "person" }, about, element("ol", { className: "sightings" }, ...tiles));
}
