// The tiles of the graph.

import { h } from "../../core/dom.js";
import { badge, icon, monogram, statusBadge } from "../../core/parts.js";
import { count, visible } from "../../core/text.js";
import { badgesOf, isRevoked, kindOf } from "./model.js";
import { share } from "./share.js";

/** @import { Child, Props } from "../../core/dom.js" */
/** @import { Drag } from "./drag.js" */
/** @import { Holder, Node, Source } from "./model.js" */

/** @typedef {{ isChosen: boolean, isNear: boolean, isTarget: boolean, tabindex: number }} Look */

/**
 * @typedef {object} Hands What a person does to a node.
 * @property {Drag} drag
 * @property {(node?: Node) => void} point
 * @property {(node: Node, isByKeyboard: boolean) => void} choose
 */

/** A connector in one of these states needs no badge. */
const WELL = ["connected", "idle"];
/** @type {Record<string, string>} */
const GROUPS = { everyone: "Everyone", audience: "Audience", team: "Team", agent: "Not registered" };

/**
 * @param {Source} node
 * @param {Look} look
 * @param {Hands} hands
 */
export function connectorNode(node, look, hands) {
  const { name, info } = node;
  const grants = node.edges.filter((edge) => !isRevoked(edge)).length;
  const sums = `${count(info.tools, "tool")} · ${grants > 0 ? count(grants, "grant") : "not shared"}`;
  const line = WELL.includes(info.status) ? sums : statusBadge(info.status);
  const port = { type: "button", tabindex: look.tabindex, "aria-label": `Share ${name}`, onclick: () => share(name) };
  /** @param {PointerEvent} event */
  const onpointerdown = (event) => hands.drag.begin(event, node);
  const own = { class: `source ${info.enabled ? "" : "is-off"}`, onpointerdown };
  return tile(node, look, hands, own, line, h("button.port", { ...port, title: "Share" }, icon("plus")));
}

/**
 * @param {Holder} node
 * @param {Look} look
 * @param {Hands} hands
 */
export function holderNode(node, look, hands) {
  const [gravest, ...others] = badgesOf(node.edges.filter((edge) => !isRevoked(edge)));
  const badges = gravest && [badge(...gravest), others.length > 0 && h("span.further", null, ` +${others.length}`)];
  const own = { class: look.isTarget ? "is-target" : "", "data-drop": node.id };
  return tile(node, look, hands, own, badges || standingOf(node));
}

/**
 * An agent's audience and teams, or the kind of group.
 *
 * @param {Holder} holder
 */
export function standingOf(holder) {
  const { agent } = holder;
  return agent ? visible([agent.audience, ...agent.teams].join(" · ")) : GROUPS[kindOf(holder)];
}

/** @param {Node} node */
export function emblem(node) {
  if ("info" in node) return monogram(node.name);
  return h("span.portrait", null, kindOf(node) === "agent" ? monogram(node.name) : icon("people"));
}

/**
 * @param {Node} node
 * @param {Look} look
 * @param {Hands} hands
 * @param {Props} own
 * @param {Child} line
 * @param {Child} [port]
 */
function tile(node, { isChosen, isNear, tabindex }, hands, own, line, port) {
  /** @param {MouseEvent} event */
  const onclick = (event) => hands.choose(node, event.detail === 0);
  const pointing = { onpointerenter: () => hands.point(node), onpointerleave: () => hands.point() };
  return h(
    "div.node",
    { ...own, ...pointing, class: `${own.class} ${isNear ? "is-near" : ""}` },
    h(
      "button.face",
      { type: "button", id: node.id, title: node.name, tabindex, "aria-pressed": isChosen, onclick },
      emblem(node),
      h("span.words", null, h("span.name", null, node.name), h("span.line", null, line)),
    ),
    port,
  );
}
