// The TypeScript SDK's client, driven by lines of JSON: `node client.mjs ERA FERRULE`.
// The legacy era uses version 1 of the SDK, and the modern era version 2.
import process from "node:process";
import { createInterface } from "node:readline";

/**
 * @typedef {{ do: "list" } | { do: "awaitChange" }
 *   | { do: "call", name: string, arguments: Record<string, unknown> }} Order
 */

const [era, command] = process.argv.slice(-2);
const modern = era === "modern";
const { Client } = await import(
  modern ? "@modelcontextprotocol/client" : "@modelcontextprotocol/sdk/client/index.js"
);
const { StdioClientTransport } = await import(
  modern ? "@modelcontextprotocol/client/stdio" : "@modelcontextprotocol/sdk/client/stdio.js"
);

/** @type {(word: string) => void} */
let onChanged = () => {};
/** @type {Promise<string>} */
const changed = new Promise((resolve) => (onChanged = resolve));

const client = new Client(
  { name: "test", version: "0" },
  {
    listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: () => onChanged("changed") } },
    ...(modern && { versionNegotiation: { mode: "auto" } }),
  },
);
const args = ["serve", "--audience", "personal"];
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

/**
 * @param {Order} order
 * @returns {Promise<unknown>}
 */
async function obey(order) {
  switch (order.do) {
    case "list":
      return (await client.listTools()).tools;
    case "call":
      return client.callTool({ name: order.name, arguments: order.arguments });
    case "awaitChange":
      return changed;
  }
}

/** @param {unknown} answer */
const say = (answer) => process.stdout.write(`${JSON.stringify(answer)}\n`);

say(modern ? client.getProtocolEra() : "legacy");
for await (const line of createInterface({ input: process.stdin })) {
  say(await obey(JSON.parse(line)));
}
await client.close();
