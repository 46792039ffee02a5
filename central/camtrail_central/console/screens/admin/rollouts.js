/** What has been pushed to the boxes: how far it has come, halting it, and going back. */

import { actions, confirm, intro } from "../../parts/office.js";
import { watchedTable } from "../../parts/watched_table.js";
import { api, path } from "../../shell/api.js";
import { dialog } from "../../shell/dialogs.js";
import { h } from "../../shell/dom.js";
import { badge, button, table } from "../../shell/forms.js";
import { empty } from "../../shell/states.js";
import { when } from "../../shell/time.js";

const LAST_STAGE = 3;
const STATES = {
  running: ["Running", "info"],
  halted: ["Halted", "warn"],
  done: ["Done", "ok"],
  "rolled back": ["Rolled back"],
  superseded: ["Superseded"],
};
const FAILED = ["refused", "rolled back", "faltered", "stuck"];

const hasFailed = (box) => FAILED.includes(box.state);

const tally = (boxes) =>
  [...Map.groupBy(boxes, ({ state }) => state)]
    .map(([state, own]) => `${own.length} ${state}`)
    .join(", ");

function showBoxes({ rollout, boxes }) {
  const rows = [...boxes.filter(hasFailed), ...boxes.filter((box) => !hasFailed(box))].map(
    (box) => [
      box.box,
      badge(box.state, hasFailed(box) ? "danger" : box.state === "healthy" ? "ok" : undefined),
      box.stage,
      box.why,
    ],
  );
  dialog({
    title: `Rollout ${rollout}`,
    wide: true,
    body: table(["Box", "State", "Stage", "Why"], rows),
  });
}

export async function rollouts(view) {
  function row(each) {
    const { rollout, state } = each;
    const act = (action) => () =>
      api.post(path`fleet/rollouts/${rollout}/${action}`).then(listed.update);
    const rollBack = () =>
      confirm(
        `Roll back rollout ${rollout}?`,
        "Every box that runs it restarts at once with what it ran before. Its cameras go unwatched for some seconds.",
        "Roll back",
        act("roll-back"),
      );
    return [
      [h("strong", `${rollout}. ${each.kind}`), h("div.muted", each.what)],
      [h("div", when(each.pushed)), h("small.muted", each.pushed_by)],
      [
        h(
          "div.row",
          badge(...STATES[state]),
          state === "running" && `Stage ${each.stage} of ${LAST_STAGE}`,
        ),
        each.why && h(state === "halted" ? "div.trouble" : "div.muted", each.why),
      ],
      tally(each.boxes),
      actions(
        each.boxes.length > 0 && button("Boxes", () => showBoxes(each), { kind: "small" }),
        ["running", "done"].includes(state) && button("Halt", act("halt"), { kind: "small" }),
        state === "halted" && button("Resume", act("resume"), { kind: "small" }),
        state !== "rolled back" && button("Roll back", rollBack, { kind: "small danger" }),
      ),
    ];
  }

  const listed = watchedTable(view, {
    noun: "rollout",
    headings: ["Rollout", "Pushed", "State", "Boxes", ""],
    fetch: () => view.get("fleet/rollouts"),
    textOf: ({ rollout, kind, what, state }) => [rollout, kind, what, state].join(" "),
    row,
    none: empty("refresh", "Nothing has been pushed", [
      "An installer pushes settings, models and software with ",
      h("code", "camtrail fleet push"),
      ".",
    ]),
  });
  await listed.update();
  return [
    intro(
      "An update goes to one box, then a share, then the rest. The first box that fails halts it.",
      listed.finder,
    ),
    listed.element,
  ];
}
