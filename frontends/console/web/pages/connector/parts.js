// The pieces that a connector's tabs share.

import { h } from "../../core/dom.js";
import { visible } from "../../core/text.js";

/** @import { Child } from "../../core/dom.js" */

/**
 * @param {string} title
 * @param {Child} action It stands beside the title.
 * @param {Child[]} content
 */
export function section(title, action, ...content) {
  const header = h("div.spread", null, h("h2", null, title), action);
  return h("section.card.padded.stack", { key: title, "aria-label": title }, header, content);
}

/** @param {string[]} texts Each goes on its own line, as code. */
export function codes(texts) {
  return texts.length > 0 && texts.map((text) => h("code.line", null, visible(text)));
}
