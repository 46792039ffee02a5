/** Administration, a tab for each duty. */

import { h } from "../../shell/dom.js";
import { heading, tabs } from "../../shell/forms.js";
import { link } from "../../shell/router.js";
import { load } from "../../shell/states.js";
import { audit } from "./audit.js";
import { boxes } from "./boxes.js";
import { erasure } from "./erasure.js";
import { outlets } from "./outlets.js";
import { people, tokens } from "./people.js";
import { policies } from "./policies.js";
import { retention } from "./retention.js";
import { rollouts } from "./rollouts.js";

const TABS = [
  { name: "people", label: "Accounts", icon: "people", build: people },
  { name: "tokens", label: "Tokens", icon: "key", build: tokens },
  { name: "policies", label: "Policies", icon: "shield", build: policies },
  { name: "retention", label: "Retention", icon: "clock", build: retention },
  { name: "erasure", label: "Erase a person", icon: "trash", build: erasure },
  { name: "audit", label: "Audit log", icon: "list", build: audit },
  { name: "boxes", label: "Boxes", icon: "box", build: boxes },
  { name: "rollouts", label: "Rollouts", icon: "refresh", build: rollouts },
  { name: "outlets", label: "Outlets", icon: "external", build: outlets },
];

/**
 * A tab is given a function that shows it afresh, and leaves any open dialog open.
 * @type {import("../../shell/router.js").Screen}
 */
export default async function admin(view) {
  const own = TABS.find(({ name }) => name === view.path[0]) ?? TABS[0];
  const body = h("div.stack");
  const reload = () => load(body, () => own.build(view, reload), { quietly: true });
  await reload();
  return [
    heading("Admin"),
    tabs(TABS.map((tab) => ({ ...tab, href: link(["admin", tab.name]), current: tab === own }))),
    body,
  ];
}
