// Words and times as they are shown.

/** @import { Agent, Subject } from "./types.js" */

const UNSEEN = /(?![\n\t])[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

/**
 * Text from a server or a model, with each character that hides or reorders spelled out.
 *
 * @param {string | null | undefined} text
 */
export function visible(text) {
  return (text ?? "").replace(UNSEEN, (it) => `\\u{${it.codePointAt(0)?.toString(16)}}`);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * Such as "3 minutes ago" or "tomorrow".
 *
 * @param {string} moment
 */
export function when(moment) {
  const ahead = Date.parse(moment) - Date.now();
  const unit = UNITS.find(([, length]) => Math.abs(ahead) >= length);
  return unit ? relative.format(Math.round(ahead / unit[1]), unit[0]) : "just now";
}

/**
 * A subject as one word, for keys and addresses: `agent:bot`, `everyone`.
 *
 * @param {Subject} subject
 */
export function subjectKey(subject) {
  return typeof subject === "string" ? subject : `${Object.keys(subject)}:${Object.values(subject)}`;
}

/**
 * @param {string} key
 * @returns {Subject}
 */
export function subjectOfKey(key) {
  const [kind = "", name] = key.split(/:(.*)/);
  return /** @type {Subject} */ (name ? { [kind]: name } : kind);
}

/**
 * The most specific subject that covers an agent.
 *
 * @param {Agent | null} agent
 * @returns {Subject}
 */
export function subjectOf(agent) {
  if (!agent) return "owner";
  return agent.name ? { agent: agent.name } : { audience: agent.audience };
}

/**
 * A subject in a sentence: "bot", "personal agents", "team ops".
 *
 * @param {Subject} subject
 */
export function subjectName(subject) {
  if (typeof subject === "string") return subject === "owner" ? "you" : "all agents";
  if ("audience" in subject) return `${subject.audience} agents`;
  return "team" in subject ? `team ${subject.team}` : subject.agent;
}

/**
 * A command, showing where a word with a space in it starts and ends.
 *
 * @param {string[]} words
 */
export function commandLine(words) {
  return words.map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word))).join(" ");
}

/**
 * Where a connector came from.
 *
 * @param {{ kind: string, entry?: string, file?: string } | null | undefined} origin
 */
export function originName(origin) {
  if (!origin) return "Added by you";
  if (origin.kind === "imported") return `Imported from ${visible(origin.file)}`;
  return `From the ${origin.kind === "registry" ? "community" : "catalog"}: ${visible(origin.entry)}`;
}
