// The dialog that shares a connector. It shows what the broker would then decide, and saves only that.

import { gridAddress } from "../../core/addresses.js";
import { Fault, ask } from "../../core/api.js";
import { labelled, options, select } from "../../core/controls.js";
import { h } from "../../core/dom.js";
import { button, failure, loading, prose } from "../../core/parts.js";
import { dialog, notify, redraw } from "../../core/screen.js";
import { Task } from "../../core/task.js";
import { capitalized, subjectKey, subjectName, subjectOf, subjectOfKey, visible } from "../../core/text.js";
import { effects } from "../connector/effects.js";
import { PRESETS } from "../connector/presets.js";

/** @import { Agent, Subject } from "../../core/types.js" */
/** @import { Grid, Step } from "../connector/types.js" */

/** @typedef {{ steps: Step[], label: string, grid: Grid | Fault }} Plan */

/** @type {[steps: Step[], label: string][]} Narrowest first. */
const CHOICES = [
  [PRESETS.reading, "Read-only tools"],
  [PRESETS.all, "All of its tools"],
];
/** @type {Map<string, [label: string, step: Step]>} What ends a denial that allowing tools does not, by its reason. */
const REMEDIES = new Map([
  ["suspended", ["Also resume the grant", "resume"]],
  ["expired", ["Also remove the grant's expiry", { expires: null }]],
]);

/**
 * @param {string} connector
 * @param {Subject} [given] Without it, the dialog asks with whom.
 * @returns {Promise<boolean | undefined>} Whether it was shared.
 */
export function share(connector, given) {
  const sharing = new Sharing(connector, given ?? { audience: "personal" });
  sharing.plan();
  if (!given) sharing.listSubjects();
  const title = `Share ${connector}${given ? ` with ${visible(subjectName(given))}` : ""}`;
  return dialog(title, (close) => form(sharing, !given, close));
}

class Sharing {
  task = new Task();
  /** @type {Plan[]} Empty while they are worked out. */
  plans = [];
  /** @type {Plan | undefined} */
  picked;
  /** @type {[group: string, subjects: Subject[]][]} */
  subjects = [];
  /** @type {Map<string, boolean>} The remedies that are offered, and whether each is ticked. */
  remedies = new Map();
  #asked = 0;

  /**
   * @param {string} connector
   * @param {Subject} subject
   */
  constructor(connector, subject) {
    this.connector = connector;
    this.subject = subject;
  }

  async listSubjects() {
    try {
      /** @type {[Agent[], string[]]} */
      const [agents, audiences] = await Promise.all([ask("Agents"), ask("Audiences")]);
      const teams = [...new Set(agents.flatMap((agent) => agent.teams))].sort().map((team) => ({ team }));
      const groups = [...audiences.map((audience) => ({ audience })), ...teams];
      this.subjects = [["Agents", agents.map(subjectOf)], ["Groups", [...groups, "everyone"]]];
    } catch (error) {
      this.task.fault = Fault.of(error);
    }
    redraw();
  }

  async plan(subject = this.subject) {
    const [wanted, turn] = [this.picked?.steps, ++this.#asked];
    if (subject !== this.subject) this.remedies.clear();
    [this.subject, this.plans] = [subject, []];
    redraw();
    /** @type {(choice: [Step[], string]) => Promise<Plan>} */
    const planOf = async ([steps, label]) => {
      const request = { edit: this.#edit(steps), others: [], tools: "never" };
      return { steps, label, grid: await ask("GetGrid", request).catch(Fault.of) };
    };
    const plans = await Promise.all(CHOICES.map(planOf));
    if (turn !== this.#asked) return;
    for (const { reason } of plans.flatMap(({ grid }) => (grid instanceof Fault ? [] : grid.cells))) {
      if (REMEDIES.has(reason) && !this.remedies.has(reason)) this.remedies.set(reason, false);
    }
    const possible = plans.filter(({ grid }) => !(grid instanceof Fault));
    [this.plans, this.picked] = [plans, possible.find(({ steps }) => steps === wanted) ?? possible[0]];
    redraw();
  }

  /** The grid that a press would save, if there is one and it changes anything. */
  get grid() {
    const grid = this.plans.length > 0 && this.picked?.grid;
    return grid && !(grid instanceof Fault) && grid.changed ? grid : null;
  }

  async save() {
    const { grid, picked, connector, subject } = this;
    if (!grid || !picked || this.task.busy) return false;
    const edits = [[this.#edit(picked.steps), grid.revision]];
    const isSaved = await this.task.run(() => ask("SaveGrids", { edits }));
    if (isSaved) notify(`Shared ${connector} with ${visible(subjectName(subject))}`);
    else await this.plan();
    return isSaved;
  }

  /** @param {Step[]} steps */
  #edit(steps) {
    const ticked = [...REMEDIES].filter(([reason]) => this.remedies.get(reason)).map(([, [, it]]) => it);
    return { connector: this.connector, subject: this.subject, steps: [...steps, ...ticked] };
  }
}

/**
 * @param {Sharing} sharing
 * @param {boolean} asksWhom
 * @param {(isShared?: boolean) => void} close
 */
function form(sharing, asksWhom, close) {
  const { connector, subject, plans, task } = sharing;
  /** @param {Plan} plan */
  const choice = (plan) => {
    const onchange = () => {
      sharing.picked = plan;
      redraw();
    };
    const state = { checked: plan === sharing.picked, disabled: plan.grid instanceof Fault };
    const input = h("input", { type: "radio", name: "tools", ...state, onchange });
    return h("label.plan", null, input, h("span", null, h("strong", null, plan.label), outcome(plan.grid)));
  };
  /** @param {[string, boolean]} offered */
  const remedy = ([reason, checked]) => {
    const onchange = () => {
      sharing.remedies.set(reason, !checked);
      sharing.plan();
    };
    return h("label", null, h("input", { type: "checkbox", checked, onchange }), " ", REMEDIES.get(reason)?.[0]);
  };
  return h(
    "form.stack.sharing",
    { onsubmit: async () => (await sharing.save()) && close(true) },
    asksWhom && whom(sharing),
    h("div.plans", { role: "radiogroup", "aria-label": "Tools" }, plans.length > 0 ? plans.map(choice) : loading()),
    [...sharing.remedies].map(remedy),
    sharing.grid && effects(sharing.grid.preview),
    failure(task.fault),
    h(
      "div.actions",
      null,
      h("a", { href: gridAddress(connector, subject), onclick: () => close() }, "Choose tool by tool"),
      button("Cancel", { autofocus: !asksWhom, onclick: () => close() }),
      button("Share", { type: "submit", class: "primary", busy: task.busy, disabled: !sharing.grid }),
    ),
  );
}

/** @param {Sharing} sharing */
function whom(sharing) {
  const choices = sharing.subjects.map(([group, subjects]) =>
    options(subjects.map((it) => [subjectKey(it), subjectName(it)]), group),
  );
  /** @param {string} key */
  const onPick = (key) => sharing.plan(subjectOfKey(key));
  return labelled("With", select(subjectKey(sharing.subject), onPick, choices));
}

/**
 * How the granted tools would be decided, counted.
 *
 * @param {Grid | Fault} grid
 */
function outcome(grid) {
  if (grid instanceof Fault) return h("span.muted", null, prose(`${capitalized(grid.message)}.`));
  return h("span.muted", null, !grid.changed && "Already shared. ", visible(grid.summary.join(" ")));
}
