/** One case: what it has collected, its notes and its hold. */

import { confirm } from "../../parts/office.js";
import { api, path } from "../../shell/api.js";
import { ask } from "../../shell/dialogs.js";
import { fill, h, listing } from "../../shell/dom.js";
import { badge, button, field, heading, linkButton } from "../../shell/forms.js";
import { icon } from "../../shell/icons.js";
import { go, link } from "../../shell/router.js";
import { callout, empty } from "../../shell/states.js";
import { when } from "../../shell/time.js";
import { exportsPanel } from "./exports.js";
import { itemEntry, noteEntry } from "./items.js";

const COPYING_MS = 5000;

export const holdBadge = ({ held }) =>
  held ? badge([icon("lock"), "Held"], "ok") : badge("Not held", "warn");

export async function oneCase(view, id) {
  const route = path`cases/${id}`;
  const [top, items, notes, hold] = [
    h("div.stack.tight"),
    h("div.card.entries"),
    h("div.stack"),
    h("section.card.stack"),
  ];
  const draft = h("textarea", {
    rows: 3,
    maxlength: 10_000,
    required: true,
    "aria-label": "New note",
    placeholder: "What did you find?",
  });
  const writing = h(
    "form.stack",
    draft,
    h("div.row", button("Add note", addNote, { icon: "plus" })),
  );
  const none = empty(
    "case",
    "Nothing in this case yet",
    "Choose Add to case on a search result, a person, an alert or a clip.",
    linkButton("Search", link("search"), { icon: "search" }),
  );
  let told;

  const changes = {
    removeNote: (note) =>
      confirm("Remove this note?", "It cannot be brought back.", "Remove", () =>
        api.delete(`${route}/notes/${note.id}`).then(show),
      ),
    removeItem: (item) =>
      confirm("Remove this from the case?", "Its notes go with it.", "Remove", () =>
        api.delete(`${route}/items/${item.id}`).then(show),
      ),
    note: (item) =>
      ask({
        title: "Add a note",
        body: field(
          `${item.title} · ${item.camera}`,
          h("textarea", { name: "text", rows: 4, required: true, maxlength: 10_000 }),
        ),
        action: ({ text }) => api.post(`${route}/notes`, { text, item: item.id }).then(show),
      }),
  };
  const allowed = ({ closed, held }) => (closed ? {} : held ? { note: changes.note } : changes);
  const showItems = listing(items, (item) => (item ? itemEntry(route, item, allowed(item)) : none));

  async function addNote() {
    if (!writing.reportValidity()) return;
    show(await api.post(`${route}/notes`, { text: draft.value }));
    draft.value = "";
  }

  const rename = () =>
    ask({
      title: "Rename this case",
      body: field(
        "Name",
        h("input", { name: "name", value: told.name, required: true, maxlength: 200 }),
      ),
      action: (values) => api.patch(route, values).then(show),
    });
  const remove = () =>
    confirm(
      `Delete ${told.name}?`,
      "Its notes and exports are deleted for good. What it points to stays in the archive.",
      "Delete",
      () => api.delete(route).then(() => go("cases")),
    );
  const release = () =>
    confirm(
      "Release the hold?",
      "The case's copies are deleted. Whatever has expired from the archive meanwhile is then gone for good.",
      "Release",
      () => api.delete(`${route}/hold`).then(show),
    );

  function show(latest) {
    told = latest;
    const { closed, held } = told;
    fill(
      top,
      heading(
        [h("a", { href: link("cases") }, "Cases"), h("span.muted", " / "), told.name],
        button("Rename", rename, { icon: "edit" }),
        button(
          closed ? "Reopen" : "Close case",
          () => api.patch(route, { closed: !closed }).then(show),
          { icon: closed ? "undo" : "check" },
        ),
        !held && button("Delete case", remove, { icon: "trash", kind: "danger", bare: true }),
      ),
      h("p.muted", `Case ${told.id} · opened by ${told.opened_by} · ${when(told.opened)}`),
      closed && callout("info", "This case is closed. Reopen it to change what it holds."),
    );
    fill(
      hold,
      h("div.row", h("h2.grow", "Hold"), holdBadge(told)),
      h(
        "p.muted",
        held
          ? "The case keeps its own copy of its evidence and video, until the hold is released."
          : "Its evidence expires with the rest, and a box may overwrite its video within minutes.",
      ),
      h(
        "div.row",
        held
          ? button("Release the hold", release)
          : button("Hold this case", () => api.put(`${route}/hold`).then(show), {
              icon: "lock",
              kind: "primary",
            }),
      ),
    );
    const notesOf = Map.groupBy(told.notes, (note) => note.item);
    showItems(
      told.items.length
        ? told.items.map((item) => ({ ...item, closed, held, notes: notesOf.get(item.id) ?? [] }))
        : [null],
    );
    fill(
      notes,
      notesOf.get(null)?.map((note) => noteEntry(note, allowed(told))) ??
        (closed && h("p.muted", "None.")),
    ).hidden = !notes.firstChild;
    writing.hidden = closed;
  }

  const [first, exports] = await Promise.all([view.get(route), exportsPanel(view, route)]);
  show(first);
  // Each look at a case is in the audit log, so it is asked for again only while something is under way.
  view.every(
    COPYING_MS,
    async () => told.items.some(({ video }) => video === "copying") && show(await view.get(route)),
  );
  view.key("n", "Write a note", () => draft.focus());
  return [
    top,
    h(
      "div.columns",
      items,
      h("div.stack", hold, h("section.card.stack", h("h2", "Notes"), notes, writing), exports),
    ),
  ];
}
