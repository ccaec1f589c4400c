// What a connector's page reads of the control API's answers. The Rust types are the source.

/** @import { Child } from "../../core/dom.js" */
/** @import { Connector, Subject } from "../../core/types.js" */

/**
 * @typedef {Connector & {
 *   withheld: { name: string | null, reason: string }[],
 *   stranded: string[],
 * }} Info
 */

/** @typedef {(string | { secret: string })[]} Template */
/** @typedef {{ connector: string, subject: Subject, tools: number, badges: string[] }} Share */
/** @typedef {string | Record<string, unknown>} Step A `GrantEdit`. */
/** @typedef {{ connector: string, subject: Subject, steps: Step[] }} GridEdit */
/** @typedef {{ widens: boolean, text: string }} Effect */
/** @typedef {{ effects: Effect[], reaches_further: boolean }} Preview */

/**
 * @typedef {object} Cell
 * @property {string} level
 * @property {boolean} red_line
 * @property {string} fate
 * @property {string} label
 * @property {string} reason
 * @property {string} because
 * @property {boolean} granted
 * @property {string | null} mode
 */

/** @typedef {{ name: string, description: string | null }} Tool */
/** @typedef {Tool & Cell} Row */

/**
 * @typedef {object} Grid
 * @property {string} revision
 * @property {boolean} changed
 * @property {Subject | null} decided_by
 * @property {"active" | "suspended" | "revoked" | null} state
 * @property {string} mode
 * @property {Tool[]} tools
 * @property {string} tools_id
 * @property {Cell[]} cells
 * @property {number[]} cell_of
 * @property {Row[]} rows Put together by `reader.js`.
 * @property {string[]} summary
 * @property {Preview} preview
 */

/**
 * Its state lives in its closure, until another tab is opened.
 *
 * @typedef {object} Tab
 * @property {(query: URLSearchParams) => Promise<void>} load
 * @property {(info: Info) => Child} view
 * @property {() => boolean} [hasUnsaved]
 */

export {};
