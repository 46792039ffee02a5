import { SignedOut, call } from "./api.js";
import { counted, hitTile, isInView, personCard } from "./cards.js";

const PAGE = 30;
const REFRESH_MS = 2000;
const GENERATED_PREFIX = "generated-";

const find = (/** @type {string} */ selector) => document.querySelector(selector);
let pages = 1;
let lostTouch = false;
/** Cards by what they show, so that a refresh redraws only those that changed. */
let cards = new Map();

/** @param {?Error} error */
function report(error) {
  find("#problem").hidden = !error;
  find("#problem").textContent = error?.message ?? "";
  if (error instanceof SignedOut) {
    for (const part of ["nav", "#people", "#results", "#generated"]) find(part).hidden = true;
    for (const part of ["#list", "#results ol", "#summary"]) find(part).replaceChildren();
  }
}

async function loadPeople() {
  /** @type {import("./api.js").Person[]} */
  const people = [];
  let more = true;
  for (let page = 0; more && page < pages; page++) {
    const query = new URLSearchParams({ limit: PAGE, ...(page && { before: people.at(-1).end }) });
    const found = await call(`people?${query}`);
    people.push(...found);
    more = found.length >= PAGE;
  }
  return { people, more };
}

async function refresh() {
  const [{ people, more }, cameras] = await Promise.all([loadPeople(), call("cameras")]);
  cards = new Map(
    people.map((person) => {
      const tracks = person.sightings.map((sighting) => [sighting.track, sighting.ended]);
      const key = JSON.stringify([person.person, isInView(person) || person.end, tracks]);
      return [key, cards.get(key) ?? personCard(person)];
    }),
  );
  const list = find("#list");
  if (list.children.length !== cards.size || [...cards.values()].some((c, at) => c !== list.children[at])) {
    list.replaceChildren(...cards.values());
  }
  find("#summary").textContent = counted(cameras.length, "camera");
  find("#generated").hidden = !cameras.some((name) => name.startsWith(GENERATED_PREFIX));
  find("#empty").hidden = people.length > 0;
  find("#more").hidden = !more;
  find("nav").hidden = find("#people").hidden = false;
}

async function keepFresh() {
  try {
    await refresh();
    if (lostTouch) report(null);
    lostTouch = false;
  } catch (error) {
    lostTouch = true;
    report(error);
  }
  setTimeout(keepFresh, REFRESH_MS);
}

/** @param {File} [picture] */
async function search(picture) {
  if (!picture) return;
  const { hits } = await call("search/picture?limit=24", { method: "POST", body: picture });
  find("#results ol").replaceChildren(...(hits.length ? hits.map(hitTile) : ["There is nobody to compare with."]));
  find("#results").hidden = false;
  report(null);
  scrollTo(0, 0);
}

find("#find").onclick = () => find("#picture").click();
find("#picture").onchange = ({ target }) => search(target.files[0]).catch(report).finally(() => (target.value = ""));
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  search(event.dataTransfer.files[0]).catch(report);
};
find("#close-results").onclick = () => (find("#results").hidden = true);
find("#more").onclick = () => {
  pages++;
  refresh().catch(report);
};
find("#sign-out").onclick = () => call("logout", { method: "POST" }).then(refresh).catch(report);
keepFresh();
