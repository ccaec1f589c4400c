// One side of the graph. It scrolls and is filtered by itself, so that any two nodes can be brought together.

import { filled, h } from "../../core/dom.js";
import { field } from "../../core/parts.js";
import { redraw } from "../../core/screen.js";

/** @import { Child } from "../../core/dom.js" */
/** @import { Node } from "./model.js" */
/** @import { Look } from "./nodes.js" */

/** The rows that are taken in at a glance. A longer column has a filter, and is sorted to suit the chosen node. */
const GLANCE = 9;

/** @template {Node} T */
export class Column {
  filter = "";
  /** @type {T[]} */
  #shown = [];
  #total = 0;
  /** @type {Map<string, number>} */
  #rows = new Map();
  /** The rows that are scrolled past, and those that fit. */
  #window = { past: 0, fitting: GLANCE };
  /** The node that Tab stops at. Arrows reach the others. */
  #current = "";
  /** @type {{ chosen?: string, first: Set<string> }} */
  #order = { first: new Set() };
  /** @type {HTMLElement | undefined} */
  #list;

  /** @param {string} title */
  constructor(title) {
    this.title = title;
  }

  /**
   * The chosen node's neighbours come first. Its own column holds still, since the pointer is there.
   *
   * @param {T[]} nodes
   * @param {Node | undefined} chosen
   */
  arrange(nodes, chosen) {
    if (chosen?.id !== this.#order.chosen) {
      this.#order.chosen = chosen?.id;
      if (chosen && nodes.some((node) => node === chosen)) {
        queueMicrotask(() => document.getElementById(chosen.id)?.scrollIntoView({ block: "nearest" }));
      } else if (chosen && nodes.length > GLANCE) {
        this.#order.first = new Set(chosen.reach.flatMap(({ from, to }) => [from.id, to.id]));
        this.#list?.scrollTo(0, 0);
      }
    }
    if (!chosen && !this.#list?.matches(":hover")) this.#order.first.clear();
    const [text, { first }] = [this.filter.trim().toLowerCase(), this.#order];
    this.#total = nodes.length;
    this.#shown = nodes
      .filter(({ name }) => name.toLowerCase().includes(text))
      .sort((one, other) => Number(first.has(other.id)) - Number(first.has(one.id)));
    this.#rows = new Map(this.#shown.map(({ id }, row) => [id, row]));
  }

  /**
   * How many rows a node's middle is below the top of the board. One that is filtered out has no height.
   *
   * @param {string} id
   */
  heightOf(id) {
    const row = this.#rows.get(id);
    return row === undefined ? undefined : row + 0.5 - this.#window.past;
  }

  /** @param {number} height */
  shows(height) {
    return height > 0 && height < this.#window.fitting;
  }

  /**
   * @param {number} rows Of the longer column.
   * @param {(node: T) => Omit<Look, "tabindex">} lookOf
   * @param {(node: T, look: Look) => Child} nodeView
   */
  view(rows, lookOf, nodeView) {
    const stop = this.#rows.has(this.#current) ? this.#current : this.#shown[0]?.id;
    const label = h("span.unseen", null, `Filter ${this.title.toLowerCase()}`);
    /** @param {T} node */
    const item = (node) => {
      const look = { tabindex: node.id === stop ? 0 : -1, ...lookOf(node) };
      const row = h("li", { key: node.id, onfocusin: () => this.#stopAt(node.id) });
      return filled(row, [node, ...Object.values(look)], () => nodeView(node, look));
    };
    return h(
      "section.column",
      { "aria-label": this.title },
      h(
        "header",
        null,
        h("h2", null, this.title, " ", h("span.muted", null, this.#total)),
        (rows > GLANCE || this.filter) && field(label, this, "filter", { type: "search", placeholder: "Filter" }),
      ),
      h(
        "ul.nodes",
        { mount: this.#mount, onscroll: this.#measure, onkeydown: this.#step },
        this.#shown.map(item),
        this.#shown.length === 0 && h("li.muted", null, "No name has that in it."),
      ),
    );
  }

  /** @param {string} id */
  #stopAt(id) {
    this.#current = id;
    redraw();
  }

  /** @param {HTMLElement} list */
  #mount = (list) => {
    this.#list = list;
    new ResizeObserver(this.#measure).observe(list);
  };

  #measure = () => {
    const row = this.#list?.firstElementChild?.getBoundingClientRect().height;
    if (!this.#list || !row) return;
    this.#window = { past: this.#list.scrollTop / row, fitting: this.#list.clientHeight / row };
    redraw();
  };

  /** @param {KeyboardEvent} event */
  #step = (event) => {
    const row = this.#rows.get(this.#current) ?? 0;
    const to = { ArrowUp: row - 1, ArrowDown: row + 1, Home: 0, End: this.#shown.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    document.getElementById(this.#shown[to]?.id ?? "")?.focus();
  };
}
