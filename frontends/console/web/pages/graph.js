// Who has which connector: two columns of nodes, the grants between them, and a pane for the chosen one.

import { h } from "../core/dom.js";
import { empty, heading } from "../core/parts.js";
import { redraw, screen } from "../core/screen.js";
import { Column } from "./graph/column.js";
import { Drag } from "./graph/drag.js";
import { readGraph } from "./graph/model.js";
import { connectorNode, holderNode } from "./graph/nodes.js";
import { pane } from "./graph/pane.js";
import { share } from "./graph/share.js";
import { wires } from "./graph/wires.js";

/** @import { Page, Route } from "../core/types.js" */
/** @import { Graph, Holder, Node, Source } from "./graph/model.js" */
/** @import { Hands } from "./graph/nodes.js" */

/** @returns {Page} */
export function graph() {
  /** @type {Graph} */
  let model;
  /** @type {Node | undefined} */
  let chosen;
  /** @type {string | undefined} The id of the node under the pointer. */
  let pointed;
  /** @type {Column<Source>} */
  const sources = new Column("Connectors");
  /** @type {Column<Holder>} */
  const holders = new Column("Agents");
  const drag = new Drag((source, id) => share(source.name, model.holders.find((it) => it.id === id)?.subject));
  const details = pane(close);

  /** @type {Hands} */
  const hands = {
    drag,
    point(node) {
      pointed = node?.id;
      redraw();
    },
    choose(node, isByKeyboard) {
      if (node === chosen && !isByKeyboard) return close();
      screen.go(node.address, { replace: true });
      if (isByKeyboard) queueMicrotask(() => document.getElementById("graph-pane")?.focus());
    },
  };

  function close() {
    document.getElementById(chosen?.id ?? "")?.focus({ preventScroll: true });
    screen.go("/graph", { replace: true });
  }

  /** @param {KeyboardEvent} event */
  function onkeydown({ key }) {
    if (key === "Escape" && chosen && !drag.source) close();
  }

  function board() {
    const lit = model.nodes.get(drag.source?.id ?? chosen?.id ?? pointed ?? "");
    const near = new Set(lit?.reach.flatMap(({ from, to }) => [from.id, to.id]));
    /** @param {Node} node */
    const lookOf = (node) => ({
      isChosen: node === chosen,
      isNear: node === lit || near.has(node.id),
      isTarget: node.id === drag.target,
    });
    sources.arrange(model.sources, chosen);
    holders.arrange(model.holders, chosen);
    const rows = Math.max(model.sources.length, model.holders.length);
    return h(
      "div.board.card",
      { class: drag.source && "is-dragging", vars: { rows } },
      sources.view(rows, lookOf, (node, look) => connectorNode(node, look, hands)),
      wires({ edges: model.edges, lit, sources, holders, drag }),
      holders.view(rows, lookOf, (node, look) => holderNode(node, look, hands)),
    );
  }

  /** @param {Route} route */
  function view({ query }) {
    const connector = query.get("connector");
    chosen = model.nodes.get(connector ? `connector:${connector}` : `for:${query.get("for")}`);
    const first = h("a.button.primary", { href: "/connectors" }, "Find a connector");
    return [
      heading("Graph", "Choose a node to see its grants. To share a connector, drag it onto an agent or press its plus."),
      model.sources.length === 0
        ? empty("graph", "There is nothing to share yet", "Connect something, and it will appear here.", first)
        : h("div.graph", { onkeydown }, board(), details(model, chosen), drag.view()),
    ];
  }

  return {
    title: () => "Graph",
    async load() {
      model = await readGraph();
    },
    view,
  };
}
