/** A case's items and notes, and playing an item. */

import { reasonsOf } from "../../parts/alerts.js";
import { boxLayer } from "../../parts/boxes.js";
import { actions } from "../../parts/office.js";
import { playable, player } from "../../parts/player.js";
import { personLink, thumb } from "../../parts/thumbs.js";
import { api, url } from "../../shell/api.js";
import { dialog } from "../../shell/dialogs.js";
import { h } from "../../shell/dom.js";
import { badge, button, linkButton } from "../../shell/forms.js";
import { link } from "../../shell/router.js";
import { MINUTE, SECOND, ms, span, when } from "../../shell/time.js";

const [MARGIN_MS, PART_MS] = [3 * SECOND, 2 * MINUTE];
const VIDEO = {
  copying: ["Copying video…", "info"],
  kept: ["Video kept", "ok"],
  lacking: ["Video incomplete", "warn"],
};

/** A long one plays part after part. Its own boxes come from the case, which outlasts the archive. */
async function playItem(route, item) {
  const [overlays, closing] = [
    await api.get(`${route}/items/${item.id}/overlays`),
    new AbortController(),
  ];
  const [layer, untilMs] = [boxLayer({ subjects: item.tracks }), ms(item.end) + MARGIN_MS];
  const shown = player({
    camera: item.camera,
    signal: closing.signal,
    onTime: (timeMs) => layer.draw(overlays, timeMs),
    onEnd: () => nextMs < untilMs && playOn(),
  });
  let nextMs = ms(item.start) - MARGIN_MS;
  const playOn = () => shown.open(nextMs, (nextMs = Math.min(untilMs, nextMs + PART_MS)));
  shown.element.querySelector(".boxes").after(layer.element);
  playOn();
  const about = h(
    "div.row",
    h("span.grow.muted", span(item.start, item.end)),
    linkButton("Before and after", link(["playback", item.camera], { at: item.start }), {
      icon: "clock",
    }),
  );
  dialog({
    title: `${item.title} · ${item.camera}`,
    body: h("div.stack.case-player", shown.element, about),
    wide: true,
  }).addEventListener("close", () => closing.abort());
  shown.element.querySelector("button").focus();
}

/** There is a button only for each of the `changes` that the case allows. */
export const noteEntry = (note, changes) =>
  h(
    "div.note",
    h("div.grow", h("p", note.text), h("small.muted", `${note.who} · ${when(note.time)}`)),
    changes.removeNote &&
      button("Remove note", () => changes.removeNote(note), {
        icon: "close",
        kind: "small quiet",
        bare: true,
      }),
  );

export const itemEntry = (route, item, changes) =>
  h(
    "article.entry.case-item",
    playable(thumb(item.thumbnail && url(`${route}/items/${item.id}/thumbnail`), "film"), () =>
      playItem(route, item),
    ),
    h(
      "div.grow",
      h(
        "div.row",
        h("strong", item.title === `Person ${item.person}` ? personLink(item.person) : item.title),
        item.expired && badge("Expired", "danger"),
        VIDEO[item.video] && badge(...VIDEO[item.video]),
      ),
      h(
        "p",
        `${item.camera} · ${span(item.start, item.end)}`,
        item.person != null &&
          item.title !== `Person ${item.person}` && [" · ", personLink(item.person)],
      ),
      h("p.muted", reasonsOf(item)),
      h("p.muted", item.video_reason),
      item.notes.map((note) => noteEntry(note, changes)),
    ),
    changes.note &&
      actions(
        button("Note", () => changes.note(item), { icon: "note", kind: "small" }),
        changes.removeItem &&
          button("Remove from case", () => changes.removeItem(item), {
            icon: "trash",
            kind: "small danger",
            bare: true,
          }),
      ),
  );
