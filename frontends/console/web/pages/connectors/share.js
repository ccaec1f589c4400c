// The offer to share a new connector's read-only tools. Only a press grants anything.

import { gridAddress } from "../../core/addresses.js";
import { ask } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { button, failure } from "../../core/parts.js";
import { notify } from "../../core/screen.js";
import { Task } from "../../core/task.js";
import { count, subjectKey, subjectName, subjectOf, visible } from "../../core/text.js";

/** @import { Connector, Subject, Waiting } from "../../core/types.js" */
/** @import { Work } from "./work.js" */

/**
 * @typedef {object} Offer
 * @property {string} connector
 * @property {string[]} reading The read-only tools.
 * @property {{ subject: Subject, hasAsked: boolean, task: Task }[]} candidates
 */

const PERSONAL = { audience: "personal" };
/** The tools that are named before "and N more". */
const NAMED = 12;

/**
 * It is for the agents that have asked, or else for personal agents if nobody has a grant yet.
 *
 * @param {Connector} info
 * @returns {Promise<Offer | null>}
 */
export async function offerFor({ name: connector, definition }) {
  /** @type {[{ name: string, level: string }[], Waiting, unknown[]]} */
  const [tools, { offers }, grantees] = await Promise.all([
    ask("Tools", { connector, identity: "owner" }),
    ask("Inbox"),
    ask("Grantees", { connector }),
  ]);
  const cards = offers.filter(({ offer }) => offer.agent && offer.entry === definition.origin?.entry);
  const askers = cards.map(({ offer }) => subjectOf(offer.agent));
  const hasAsked = askers.length > 0;
  // The first grant is the owner's.
  if (!hasAsked && grantees.length > 1) return null;
  const subjects = hasAsked ? [...new Map(askers.map((it) => [subjectKey(it), it])).values()] : [PERSONAL];
  return {
    connector,
    reading: tools.filter(({ level }) => level === "read").map(({ name }) => name),
    candidates: subjects.map((subject) => ({ subject, hasAsked, task: new Task() })),
  };
}

/** @param {Work} work */
export function shareOffer(work) {
  const { offer } = work;
  if (!offer) return null;
  const { connector, reading, candidates } = offer;
  const askers = candidates.filter((it) => it.hasAsked).map((it) => subjectName(it.subject));
  const standing = askers.length > 0 ? `It was asked for by ${askers.join(", ")}.` : "No agent can use it yet.";
  const href = gridAddress(connector, candidates[0]?.subject ?? PERSONAL);
  return h(
    "div.share-offer",
    { role: "group", "aria-label": `Share ${connector}` },
    h("p", { role: "status" }, h("strong", null, "Connected. "), standing),
    reading.length > 0 ? toolNames(reading) : h("p.muted", null, "None of its tools is known to only read."),
    candidates.map(({ task }) => failure(task.fault)),
    h(
      "div.actions",
      null,
      reading.length > 0 && candidates.map((candidate) => share(work, offer, candidate)),
      h("a.button", { href }, "Choose tools"),
      button("Not now", { class: "quiet", onclick: () => work.dismissOffer() }),
    ),
  );
}

/** @param {string[]} reading */
function toolNames(reading) {
  const names = reading.slice(0, NAMED).map((name) => h("li", null, h("code", null, visible(name))));
  return [
    h("p.muted", null, `Share its ${count(reading.length, "read-only tool")}? The others stay closed.`),
    h("ul.names", null, names, reading.length > NAMED && h("li", null, `and ${reading.length - NAMED} more`)),
  ];
}

/**
 * @param {Work} work
 * @param {Offer} offer
 * @param {Offer["candidates"][number]} candidate
 */
function share(work, offer, { subject, task }) {
  const edit = { connector: offer.connector, subjects: [subject], steps: ["allow-reading"] };
  const onclick = async () => {
    if (!(await task.run(() => ask("EditGrants", edit)))) return;
    notify(`Shared ${count(offer.reading.length, "read-only tool")} with ${subjectName(subject)}`);
    offer.candidates = offer.candidates.filter((other) => other.subject !== subject);
    if (offer.candidates.length === 0) work.dismissOffer();
    else work.keepFocus();
  };
  const props = { key: subjectKey(subject), class: "primary", busy: task.busy, onclick };
  return button(`Share with ${subjectName(subject)}`, props);
}
