// How a connector stands, what it is, and who has it.

import { connectorAddress, entryAddress, gridAddress } from "../../core/addresses.js";
import { ask } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { badge, button, callout, confirm, exact, facts, failure, prose } from "../../core/parts.js";
import { notify, screen } from "../../core/screen.js";
import { Task } from "../../core/task.js";
import { capitalized, commandLine, count, originName, subjectKey, subjectName, visible } from "../../core/text.js";
import { hostedAccount, hostedEntry } from "../connectors/hosted.js";
import { account, secrets } from "./credentials.js";
import { codes, section } from "./parts.js";

/** @import { Entry } from "../../core/types.js" */
/** @import { Info, Share, Tab, Template } from "./types.js" */

/**
 * @param {string} connector
 * @returns {Tab}
 */
export function overview(connector) {
  const [retrying, signingOut, removing] = [new Task(), new Task(), new Task()];
  /** @type {[string[], Share[], Entry | null]} */
  let [names, shares, entry] = [[], [], null];

  /** @param {Info} info */
  function trouble({ enabled, status, failure: failed }) {
    if (!enabled || !(failed || status === "unreachable" || retrying.busy)) return null;
    const onclick = () => retrying.run(() => ask("Enable", { connector }));
    return callout(
      "bad",
      h("h2", null, "It is not answering"),
      failed && h("p.message", null, prose(capitalized(failed.cause))),
      failed?.last_words && exact("Its last words", failed.last_words.trimEnd()),
      failed?.advice && h("p.message", null, prose(capitalized(failed.advice))),
      !failed && failure(retrying.fault),
      h(
        "div.actions",
        null,
        button("Try again", { class: "primary", busy: retrying.busy, onclick }),
        h("a.button.quiet", { href: connectorAddress(connector, "sandbox") }, "See its output"),
      ),
    );
  }

  async function remove() {
    const what =
      `Its grants (${shares.length} shared), ${count(names.length, "secret")}, any sign-in and the data in its ` +
      "private home go with it. This cannot be undone. Its activity is kept.";
    if (!(await confirm(`Remove ${connector}?`, what, "Remove"))) return;
    await removing.run(async () => {
      await ask("Remove", { connector });
      notify(`Removed ${connector}`);
      screen.go("/connectors", { replace: true });
    });
  }

  return {
    async load() {
      const secretNames = ask("SecretNames", { connector });
      [names, shares, entry] = await Promise.all([secretNames, ask("Shares", { connector }), hostedEntry(connector)]);
    },

    view: (info) => [
      trouble(info),
      info.status === "drift" && drift(info),
      h(
        "div.two-columns",
        null,
        h(
          "div",
          null,
          info.definition.launch.hosted ? hostedAccount(info, entry, signingOut) : account(info, signingOut),
          definition(info),
          secrets(connector, names),
          withheld(info),
        ),
        h(
          "div",
          null,
          sharing(connector, shares),
          section(
            "Remove",
            button("Remove…", { class: "danger small", busy: removing.busy, onclick: remove }),
            h("p.muted", null, "Deletes its grants, secrets and private home. To keep those, turn it off."),
            failure(removing.fault),
          ),
        ),
      ),
    ],
  };
}

/** @param {Info} info */
function drift({ name, held }) {
  const what = held > 0 ? `${count(held, "tool")} held until you have read what changed.` : "It has changed.";
  const link = h("a.button.primary", { href: connectorAddress(name, "review") }, "Review the changes");
  return callout("warn", h("div.spread", null, h("p", null, what), link));
}

/** @param {Info} info */
function definition({ name, stranded, definition: { launch, origin } }) {
  const { command, remote } = launch;
  const from = originName(origin);
  return section(
    "Definition",
    h("a", { href: `/activity?connector=${encodeURIComponent(name)}` }, "See its activity"),
    facts([
      ["Origin", origin?.entry ? h("a", { href: entryAddress(origin.entry) }, from) : from],
      ["Runs", !command && !remote && "Inside the program that hosts Ferrule"],
      ["Command", command && codes([commandLine([command.program, ...command.args.map(masked)])])],
      ["Variables", command && pairs(command.env, "=")],
      ["URL", remote && codes([masked(remote.url)])],
      ["Headers", remote && pairs(remote.headers, ": ")],
      ["Client id", visible(remote?.oauth.client_id ?? remote?.oauth.client_metadata_url)],
      ["Scopes", visible(remote?.oauth.scopes?.join(" "))],
      ["Unused old data", codes(stranded)],
    ]),
  );
}

/** @param {Template} template */
function masked(template) {
  return template.map((part) => (typeof part === "string" ? part : "***")).join("");
}

/**
 * @param {Record<string, Template>} values
 * @param {string} between
 */
function pairs(values, between) {
  return codes(Object.entries(values).map(([name, value]) => name + between + masked(value)));
}

/** @param {Info} info */
function withheld({ withheld: tools }) {
  const items = tools.map(({ name, reason }) =>
    h("li", null, h("div", null, codes([name ?? "(no name)"]), h("p.muted", null, visible(reason)))),
  );
  const why = h("p.muted", null, "No agent is shown these, whatever it is granted.");
  return tools.length > 0 && section("Withheld tools", null, why, h("ul.ruled", null, items));
}

/**
 * @param {string} connector
 * @param {Share[]} shares
 */
function sharing(connector, shares) {
  const items = shares.map(({ subject, tools, badges }) =>
    h(
      "li",
      { key: subjectKey(subject) },
      h("a", { href: gridAddress(connector, subject) }, subjectName(subject)),
      h(
        "span.actions",
        null,
        badges.map((it) => badge(capitalized(it), "warn")),
        h("span.muted", null, count(tools, "tool")),
      ),
    ),
  );
  const nobody = [
    h("p.muted", null, "No agent can use it yet."),
    h("div.actions", null, h("a.button", { href: connectorAddress(connector, "tools") }, "Choose its tools")),
  ];
  return section(
    "Shared with",
    h("a", { href: `/graph?connector=${encodeURIComponent(connector)}` }, "Show in the graph"),
    items.length > 0 ? h("ul.ruled", null, items) : nobody,
  );
}
