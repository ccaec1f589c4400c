// One subject's grid. A control shows its new value at once, and the hub's answer then replaces the grid.

import { connectorAddress, gridAddress } from "../../core/addresses.js";
import { labelled, options, select } from "../../core/controls.js";
import { h } from "../../core/dom.js";
import { badge, button, empty, field, prose } from "../../core/parts.js";
import { redraw } from "../../core/screen.js";
import { capitalized, count, subjectKey, subjectName, visible } from "../../core/text.js";
import { PRESETS } from "./presets.js";

/** @import { Child } from "../../core/dom.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Grid, Row, Step } from "./types.js" */

/** The rows at first, which fill three screens, and those that a press adds. */
const [FIRST_ROWS, MORE_ROWS] = [25, 50];
/** A description is cut to this many characters until it is opened. */
const PREVIEW = 140;

/** @type {[string, string][]} */
const MODES = [
  ["auto", "Run at once"],
  ["ask-writes", "Ask for writes"],
  ["ask", "Ask"],
  ["propose", "Propose"],
  ["deny", "Deny"],
];
/** @type {Record<string, string>} By fate. Any other is plain. */
const TONES = { allow: "good", ask: "info", propose: "info", "by-rule": "info" };

/**
 * What holds for all of a subject's tools.
 *
 * @param {Draft} draft
 * @param {Grid} grid
 */
export function settings(draft, grid) {
  const isOn = grid.state === "active";
  /** @param {string} mode */
  const setMode = (mode) => {
    grid.mode = mode;
    draft.take([{ mode }]);
  };
  const onchange = () => {
    grid.state = isOn ? "suspended" : "active";
    draft.take([isOn ? "suspend" : "resume"]);
  };
  const disabled = grid.state === "revoked";
  const toggle = h("input", { type: "checkbox", role: "switch", checked: isOn, disabled, onchange });
  return [
    labelled("Default mode", select(grid.mode, setMode, options(MODES))),
    h("label.toggle", null, toggle, `On for ${subjectName(draft.subject)}`),
    h("p.muted", null, whose(draft, grid)),
  ];
}

/**
 * @param {Draft} draft
 * @param {Grid} grid
 * @returns {Child}
 */
function whose({ connector, subject }, { decided_by: decider, state }) {
  if (!decider && subjectKey(subject).startsWith("team:")) {
    return "No grant yet, so wider grants decide for its members. Tick a tool to make one, which takes their place.";
  }
  if (!decider) return "No grant yet. Tick a tool to make one.";
  if (subjectKey(decider) !== subjectKey(subject)) {
    const link = h("a", { href: gridAddress(connector, decider) }, subjectName(decider));
    return ["The grant for ", link, " decides. An edit here makes a separate copy of it."];
  }
  if (state === "revoked") return "This grant is revoked. Tick a tool to grant anew.";
  return state === "suspended" ? "This grant is suspended. Its ticks are kept." : "This grant decides.";
}

/**
 * Makes the list of tools, which keeps its filter from one subject to the next.
 *
 * @returns {(draft: Draft, grid: Grid) => Child}
 */
export function toolList() {
  const typed = { filter: "" };
  let limit = FIRST_ROWS;
  const showMore = () => {
    limit += MORE_ROWS;
    redraw();
  };

  return (draft, { rows }) => {
    if (rows.length === 0) return empty("plug", "It has no tools", "Its server has listed none.");
    const wanted = typed.filter.trim().toLowerCase();
    const fits = (/** @type {Row} */ row) => `${row.name} ${row.description ?? ""}`.toLowerCase().includes(wanted);
    const found = wanted ? rows.filter(fits) : rows;
    const granted = rows.filter((row) => row.granted).length.toLocaleString("en");
    const hasReading = rows.some(onlyReads);
    const rest = found.length - limit;
    return h(
      "section.card.tool-grid",
      { "aria-label": "Tools" },
      h(
        "header",
        null,
        field(h("span.unseen", null, "Filter"), typed, "filter", { type: "search", placeholder: "Filter tools" }),
        h("p.muted", { role: "status" }, `${granted} of ${count(rows.length, "tool")} ticked`),
        bulk(draft, wanted ? found : null, hasReading),
      ),
      !hasReading && h("p.muted.unmarked", null, unmarked(draft.connector)),
      h("ul", null, found.slice(0, limit).map((row) => toolRow(draft, row))),
      found.length === 0 && h("footer.muted", null, "No tool fits the filter."),
      rest > 0 && h("footer", null, button(`Show more (${rest} left)`, { onclick: showMore })),
    );
  };
}

/**
 * @param {Draft} draft
 * @param {Row[] | null} found The tools that a filter leaves, if there is one.
 * @param {boolean} hasReading
 */
function bulk(draft, found, hasReading) {
  /** @type {[string, Step[], (row: Row) => boolean][]} */
  const choices = [
    ["All", PRESETS.all, () => true],
    ["Read-only", PRESETS.reading, onlyReads],
    ["None", PRESETS.none, () => false],
  ];
  const label = found ? `Tick, of ${found.length} found` : "Tick";
  const buttons = choices.map(([words, steps, wants]) => {
    const onclick = () => draft.take(found?.map((row) => tick(row, wants(row))) ?? steps);
    const disabled = found?.length === 0 || (wants === onlyReads && !hasReading);
    return button(words, { class: "small", disabled, onclick });
  });
  return h("div.actions", { role: "group", "aria-label": label }, h("span.muted", null, label), buttons);
}

/** @param {Row} row */
function onlyReads({ level }) {
  return level === "read";
}

/** @param {string} connector */
function unmarked(connector) {
  const command = `\`ferrule mark ${connector} --accept-annotations\``;
  return prose(`No tool is known to only read. Tick them one by one, or believe its server with ${command}.`);
}

/**
 * @param {Row} row
 * @param {boolean} isGranted
 * @returns {Step}
 */
function tick({ name }, isGranted) {
  // The step takes a pattern, and a server may put a wildcard in a name.
  return { [isGranted ? "allow" : "withdraw"]: name.replace(/[*\\?[\]{}]/g, "\\$&") };
}

/**
 * @param {Draft} draft
 * @param {Row} row
 */
function toolRow(draft, row) {
  const name = visible(row.name);
  const onchange = () => {
    row.granted = !row.granted;
    draft.take([tick(row, row.granted)]);
  };
  /** @param {string} mode */
  const setMode = (mode) => {
    row.mode = mode || null;
    draft.take([{ "tool-mode": [row.name, row.mode] }]);
  };
  const box = h("input", { type: "checkbox", checked: row.granted, onchange });
  const verdict =
    row.fate === "held"
      ? h("a.badge.warn", { href: connectorAddress(draft.connector, "review") }, row.label)
      : badge(row.label, TONES[row.fate] ?? "plain");
  return h(
    "li",
    { key: row.name },
    h(
      "div.about",
      null,
      h(
        "div.actions",
        null,
        h("label", null, box, h("code", null, name)),
        h("span.level", null, h("span.unseen", null, "Level: "), row.level),
        row.red_line && badge("Red line", "bad"),
      ),
      description(row.description ?? ""),
    ),
    select(row.mode ?? "", setMode, options([["", "Default mode"], ...MODES]), {
      class: !row.mode && "muted",
      "aria-label": `Mode of ${name}`,
    }),
    h("p.verdict", null, verdict, h("span.muted", null, prose(visible(capitalized(row.because))))),
  );
}

/** @param {string} text */
function description(text) {
  if (text.length <= PREVIEW) return text && h("p.description", null, visible(text));
  const start = h("span.start", null, `${visible(text.slice(0, PREVIEW).toWellFormed())}… `);
  const summary = h("summary", null, start, h("span.more", null, "Whole description"));
  return h("details.description", null, summary, h("p", null, visible(text)));
}
