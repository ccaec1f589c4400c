// Whose grid is shown, and the saving of every grid that has been edited.

import { gridAddress } from "../../core/addresses.js";
import { ask } from "../../core/api.js";
import { labelled, options, select, single } from "../../core/controls.js";
import { h } from "../../core/dom.js";
import { button, callout, confirm, empty, failure } from "../../core/parts.js";
import { notify, redraw, screen } from "../../core/screen.js";
import { Task } from "../../core/task.js";
import { subjectKey, subjectName, subjectOf, subjectOfKey } from "../../core/text.js";
import { Draft } from "./draft.js";
import { effects } from "./effects.js";
import { settings, toolList } from "./grid.js";
import { gridReader } from "./reader.js";

/** @import { Agent, Subject } from "../../core/types.js" */
/** @import { Preview, Tab } from "./types.js" */

/** @type {[label: string, kinds: RegExp][]} */
const GROUPS = [
  ["Audiences", /^audience:/],
  ["Agents", /^agent:/],
  ["Teams", /^team:/],
  ["Others", /^(?!audience:|agent:|team:)/],
];

/**
 * @param {string} connector
 * @returns {Tab}
 */
export function tools(connector) {
  const [saving, list, read] = [new Task(), toolList(), gridReader()];
  /** @type {Map<string, Draft>} */
  const drafts = new Map();
  /** @type {Set<string>} */
  let subjects = new Set();
  /** @type {Draft} */
  let shown;
  /** @type {Draft[]} Those that the last save found changed elsewhere. */
  let conflicts = [];

  const edited = () => [...drafts.values()].filter((draft) => draft.isEdited);

  async function save() {
    let isDeclined = false;
    const isSaved = await saving.run(async () => {
      const parts = await Promise.all(edited().map((draft) => draft.toSave()));
      /** @type {Preview} */
      const preview = await ask("GetPreview", { connector, plan: { save: parts.map(({ edit }) => edit) } });
      const consequence = ["This also reaches agents whose own grant you have not edited.", effects(preview)];
      isDeclined = preview.reaches_further && !(await confirm("Save these changes?", consequence, "Save"));
      if (isDeclined) return;
      await ask("SaveGrids", { edits: parts.map(({ edit, revision }) => [edit, revision]) });
      await Promise.all(parts.map(({ forget }) => forget()));
    });
    if (isDeclined) return;
    conflicts = isSaved ? [] : edited().filter((draft) => draft.isStale);
    conflicts.forEach((draft) => draft.rebase());
    if (isSaved) notify("Saved. It holds from the next call.");
    redraw();
  }

  async function discard() {
    await Promise.all(edited().map((draft) => draft.discard()));
    await screen.reload();
  }

  function picker() {
    /** @type {(key: string) => [string, string]} */
    const choice = (key) => [key, subjectName(subjectOfKey(key)) + (drafts.get(key)?.isEdited ? " (edited)" : "")];
    const groups = GROUPS.map(([label, kinds]) =>
      options([...subjects].filter((key) => kinds.test(key)).map(choice), label),
    );
    /** @param {string} key */
    const pick = (key) => screen.go(gridAddress(connector, subjectOfKey(key)), { replace: true });
    const key = new URLSearchParams(location.search).get("for") ?? subjectKey(shown.subject);
    return labelled("Tools for", select(key, pick, groups));
  }

  /** @param {Draft[]} some */
  function names(some) {
    return some.map(({ subject }, index) => [
      index > 0 && ", ",
      h("a", { href: gridAddress(connector, subject) }, subjectName(subject)),
    ]);
  }

  function saveBar() {
    const stale = conflicts.length > 0 ? conflicts : edited().filter((draft) => draft.isStale);
    const verb = conflicts.length > 0 ? "Save anew" : "Save";
    const warning = [
      conflicts.length > 0 && h("strong", null, "Nothing was saved. "),
      ["The grid for ", names(stale), " was changed elsewhere. It now shows that, with your steps on top."],
    ];
    return h(
      "section.save-bar.stack",
      { "aria-label": "Unsaved changes" },
      stale.length > 0 && callout("warn", h("p", { role: "alert" }, warning)),
      conflicts.length === 0 && failure(saving.fault),
      shown.grid && effects(shown.grid.preview),
      h(
        "div.spread",
        null,
        h("p", { role: "status" }, "Not saved yet: ", names(edited())),
        h(
          "div.actions",
          null,
          button("Discard", { disabled: saving.busy, onclick: discard }),
          button(verb, { class: "primary", busy: saving.busy, onclick: single(save) }),
        ),
      ),
    );
  }

  return {
    hasUnsaved: () => edited().length > 0,

    async load(query) {
      const key = query.get("for") ?? "audience:personal";
      const draft = drafts.get(key) ?? new Draft(connector, subjectOfKey(key), edited, read);
      drafts.set(key, draft);
      const refreshed = Promise.all([...new Set([draft, ...edited()])].map((it) => it.refresh()));
      /** @type {[string[], Agent[], Subject[], unknown]} */
      const [audiences, agents, grantees] = await Promise.all([
        ask("Audiences"),
        ask("Agents"),
        ask("Grantees", { connector }),
        refreshed,
      ]);
      /** @type {Subject[]} */
      const all = [...audiences.map((audience) => ({ audience })), ...agents.map(subjectOf)];
      subjects = new Set([...all, ...grantees.filter((it) => it !== "owner"), draft.subject].map(subjectKey));
      shown = draft;
    },

    view({ era }) {
      if (!era) return empty("plug", "Its tools are not known yet", "They are listed once it has connected.");
      if (edited().length === 0) [conflicts, saving.fault] = [[], null];
      const { grid } = shown;
      return [
        h("section.card.padded.grid-settings", null, picker(), grid && settings(shown, grid)),
        failure(shown.fault),
        grid && list(shown, grid),
        (shown.refusal || edited().length > 0) &&
          h("div.dock", null, failure(shown.refusal), edited().length > 0 && saveBar()),
      ];
    },
  };
}
