// The control API's connectors, agents and shares, as nodes and edges.

import { ask } from "../../core/api.js";
import { capitalized, subjectKey, subjectName, subjectOf, visible } from "../../core/text.js";

/** @import { Agent, Connector, Subject } from "../../core/types.js" */
/** @import { Share } from "../connector/types.js" */

/** @typedef {Share & { parent: string | null, from: Source, to: Holder }} Edge */

/** @typedef {{ connector: string, agents: string[], through: Subject[], tools: number, badges: string[] }} Holding */
/** @typedef {{ from: Source, through: Edge[], tools: number, badges: string[] }} Held What an agent's groups give it. */

/**
 * @typedef {object} Common
 * @property {string} id
 * @property {string} name
 * @property {string} address The graph with this node chosen.
 * @property {Edge[]} edges Its own.
 * @property {Edge[]} reach Those, and for an agent those of its groups that decide for it.
 */

/** @typedef {Common & { info: Connector }} Source */
/** @typedef {Common & { subject: Subject, agent?: Agent, held: Held[] }} Holder An agent, or a group of them. */
/** @typedef {Source | Holder} Node */
/** @typedef {{ sources: Source[], holders: Holder[], edges: Edge[], nodes: Map<string, Node> }} Graph */

/** The tone of each badge, gravest first. */
const TONES = new Map([
  ["revoked", "bad"],
  ["expired", "bad"],
  ["suspended", "plain"],
  ["drift", "warn"],
]);
/** The kinds of subject, widest first. */
const KINDS = ["everyone", "audience", "team", "agent"];
const alphabet = new Intl.Collator("en", { numeric: true });

/** @returns {Promise<Graph>} */
export async function readGraph() {
  /** @type {[Connector[], Agent[], Omit<Edge, "from" | "to">[], Holding[]]} */
  const [connectors, agents, shares, holdings] = await Promise.all([
    ask("List"),
    ask("Agents"),
    ask("Shares"),
    ask("Holdings"),
  ]);
  const sources = new Map(connectors.map((info) => [info.name, { ...common("connector", info.name), info }]));
  /** @type {Map<string, Holder>} */
  const holders = new Map();
  /** @param {Subject} subject */
  const holderOf = (subject) => {
    const key = subjectKey(subject);
    const holder = holders.get(key) ?? { ...common("for", key), name: visible(subjectName(subject)), subject, held: [] };
    holders.set(key, holder);
    return holder;
  };

  for (const agent of agents) holderOf(subjectOf(agent)).agent = agent;
  // There is always something to drag to.
  if (agents.length === 0) holderOf({ audience: "personal" });
  const edges = shares.flatMap((share) => {
    const from = sources.get(share.connector);
    return from ? Object.assign(share, { from, to: holderOf(share.subject) }) : [];
  });
  for (const edge of edges) {
    for (const node of [edge.from, edge.to]) node.edges.push(edge);
  }
  for (const { connector, agents: names, through, tools, badges } of holdings) {
    const [from, groups] = [sources.get(connector), through.map((it) => holders.get(subjectKey(it)))];
    if (!from) continue;
    const held = { from, through: from.edges.filter(({ to }) => groups.includes(to)), tools, badges };
    for (const agent of names) holders.get(subjectKey({ agent }))?.held.push(held);
  }
  const nodes = [...sources.values(), ...holders.values()];
  for (const node of nodes) {
    node.reach = node.edges.concat(...("held" in node ? node.held.map(({ through }) => through) : []));
  }
  return {
    sources: [...sources.values()].sort(byName),
    holders: [...holders.values()].sort(widestFirst),
    edges,
    nodes: new Map(nodes.map((node) => [node.id, node])),
  };
}

/**
 * @param {"connector" | "for"} parameter
 * @param {string} name
 * @returns {Common}
 */
function common(parameter, name) {
  const address = `/graph?${parameter}=${encodeURIComponent(name)}`;
  return { id: `${parameter}:${name}`, name, address, edges: [], reach: [] };
}

/** @param {Holder} holder */
export function kindOf({ subject }) {
  return subjectKey(subject).split(":")[0] ?? "";
}

/** @type {(one: Node, other: Node) => number} */
export const byName = (one, other) => alphabet.compare(one.name, other.name);

/** @type {(one: Holder, other: Holder) => number} */
export const widestFirst = (one, other) =>
  KINDS.indexOf(kindOf(one)) - KINDS.indexOf(kindOf(other)) || byName(one, other);

/**
 * The badges that some edges have, gravest first.
 *
 * @param {{ badges: string[] }[]} edges
 * @returns {[label: string, tone: string][]}
 */
export function badgesOf(edges) {
  const found = [...TONES].filter(([name]) => edges.some(({ badges }) => badges.includes(name)));
  return found.map(([name, tone]) => [capitalized(name), tone]);
}

/** @param {{ badges: string[] }} edge */
export function isRevoked({ badges }) {
  return badges.includes("revoked");
}
