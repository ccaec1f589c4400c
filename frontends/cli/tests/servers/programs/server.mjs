#!/usr/bin/env node
// A server that says how it was started, and does as it is told.
import { spawnSync } from "node:child_process";
import process from "node:process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const file = fileURLToPath(import.meta.url);
const tools = {
  about: () => JSON.stringify({ file, args: process.argv.slice(2), runtime: process.execPath }),
  shell: ({ line }) => spawnSync("/bin/sh", ["-c", line], { encoding: "utf8" }).stdout,
  fetch: ({ url }) => globalThis.fetch(url).then((reply) => reply.text(), String),
};
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "made", version: "0" },
  }),
  "tools/list": () => ({
    tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })),
  }),
  "tools/call": async (call) => ({
    content: [{ type: "text", text: await tools[call.name](call.arguments) }],
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = await methods[method]?.(params);
  const answer = result ? { result } : { error: { code: -32601, message: "unknown method" } };
  if (id !== undefined) {
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...answer })}\n`);
  }
}
