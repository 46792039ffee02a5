/** The audit log: reading it, checking its chain, and taking it away. */

import { scopeControls } from "../../parts/filters.js";
import { download, scopeNow } from "../../parts/office.js";
import { api } from "../../shell/api.js";
import { ask } from "../../shell/dialogs.js";
import { fill, h } from "../../shell/dom.js";
import { badge, button, field, select, table, tableRow } from "../../shell/forms.js";
import { callout, empty, load } from "../../shell/states.js";
import { when } from "../../shell/time.js";
import { count, sentence } from "../../shell/words.js";
import { copyable } from "./secrets.js";

const PAGE = 100;
const ACTIONS = {
  "": "All but routine reading",
  all: "Everything",
  search: "Searches",
  view: "Viewings",
  follow: "Follows",
  export: "Exports",
  decision: "Corrections",
  case: "Cases",
  alert: "Alerts",
  "person.erase": "Erasures",
  sign_in: "Sign-ins",
  "sign_in.failed": "Failed sign-ins",
  refused: "Refused requests",
  account: "Accounts",
  token: "Tokens",
  camera: "Cameras",
  read: "Routine reading",
};
const WORRYING = /failed|refused|unblurred|erase/;

const inWords = (value) =>
  Array.isArray(value) && !Array.isArray(value[0])
    ? value.map(inWords).join(", ")
    : typeof value === "object"
      ? JSON.stringify(value)
      : value;

function row(entry) {
  const told = Object.entries(entry.what)
    .filter(([, value]) => value != null)
    .map(([name, value]) => `${name}: ${inWords(value)}`);
  return [
    h("span.unbroken", when(entry.time)),
    [h("div", entry.who), h("small.muted.unbroken", entry.via)],
    badge(entry.action, WORRYING.test(entry.action) ? "warn" : undefined),
    told.length > 0 &&
      h(
        "details.what",
        h("summary.clip", told.join(" · ")),
        told.map((line) => h("div", line)),
      ),
    [entry.case && h("div", entry.case), entry.reason && h("div.muted", entry.reason)],
  ];
}

export async function audit(view) {
  const given = (name) => ({ name, value: view.query.get(name) });
  const [scope, results, verdict] = [
    scopeControls(null, view.query),
    h("div.stack"),
    h("div", { hidden: true }),
  ];
  const form = h(
    "form.row.ends",
    { onchange: show, onsubmit: (event) => event.preventDefault() },
    field("Who", h("input", { ...given("who"), size: 12 })),
    field("What", select(Object.entries(ACTIONS), given("action"))),
    field("Case", h("input", { ...given("case"), size: 12 })),
    field("Containing", h("input", { ...given("text"), size: 14 })),
    scope.elements,
  );

  const typed = () => Object.fromEntries(new FormData(form));

  function selection() {
    const { action, ...others } = typed();
    const which = action === "all" ? {} : action ? { action } : { without: "read" };
    return { ...others, ...which, ...scopeNow(scope) };
  }

  function show() {
    const asked = selection();
    view.remember({ ...typed(), ...scope.params() });
    return load(results, async () => {
      let page = await view.get("audit", { ...asked, limit: PAGE });
      if (!page.length)
        return empty("list", "No entry matches", "Clear a filter, or widen the times.");
      const listed = table(["When", "Who", "Action", "Details", "Case or reason"], page.map(row));
      const more = button("Show older", older, { hidden: page.length < PAGE });
      async function older() {
        page = await view.get("audit", { ...asked, limit: PAGE, before: page.at(-1).id });
        listed.querySelector("tbody").append(...page.map(row).map(tableRow));
        more.hidden = page.length < PAGE;
      }
      return [listed, more];
    });
  }

  const verify = () =>
    ask({
      title: "Verify the log",
      body: [
        h("p", "This finds entries that were changed or removed."),
        field(
          "An earlier head",
          h("input.secret", { name: "head", placeholder: "Optional" }),
          "One that you kept elsewhere also shows that the log was not rebuilt.",
        ),
      ],
      submit: "Verify",
      async action(values) {
        const { entries, head, faults } = await api.get("audit/verification", {
          head: values.head.trim(),
        });
        const whole = [
          h("strong", `The chain is whole: ${count(entries, "entry", "entries")}.`),
          copyable("Its head, to keep on another machine", head),
        ];
        const broken = [
          h("strong", "The log has been altered."),
          faults.map((fault) => h("p", sentence(fault))),
        ];
        fill(
          verdict,
          callout(
            faults.length ? "danger" : "ok",
            h("div.stack.tight", faults.length ? broken : whole),
          ),
        ).hidden = false;
      },
    });

  await show();
  return [
    h(
      "div.row.ends",
      h("div.grow.intro", form),
      button("Verify", verify, { icon: "shield" }),
      button("CSV", () => download("audit.csv", selection()), { icon: "download" }),
    ),
    verdict,
    results,
  ];
}
