// What a person has opened and typed for one of the catalog's entries.

import { Fault, ask } from "../../core/api.js";
import { redraw } from "../../core/screen.js";
import { Work } from "./work.js";

/** @import { Input, Listing } from "../../core/types.js" */

/** An entry in one of these states asks or tells something before it connects. */
const ASKING = ["needs", "unreviewed", "blocked"];

export class Setup extends Work {
  /** @type {Listing | null} The entry as it was when its form was opened, while that is open. */
  seen = null;
  /** @type {Listing | null} The same when it was sent, so that the form holds still during a start. */
  sent = null;
  /** Another name for the connector. */
  name = "";
  wasUsed = false;
  /** @type {Map<string, string[]>} By the kind of input. */
  suggestions = new Map();
  /** @type {string[]} What can happen on a machine that cannot enforce all of a sandbox. */
  shortfalls = [];
  /** @type {Map<string, string[]>} */
  #answers = new Map();

  get isInUse() {
    return super.isInUse || this.seen !== null;
  }

  /** @param {Input} input */
  answersTo({ name }) {
    const answers = this.#answers.get(name) ?? [""];
    this.#answers.set(name, answers);
    return answers;
  }

  /** An answer has changed, so what was wrong with the last ones no longer holds. */
  edited() {
    this.starting.fault = null;
    redraw();
  }

  /**
   * Does what the listing's verb says.
   *
   * @param {Listing} listing
   */
  async press(listing) {
    const { readiness, connector } = listing;
    if (asks(listing)) await this.open(listing);
    else if (readiness.state === "sign-in" && connector) await this.signIn(connector);
    else await this.#connect(listing, {});
  }

  /** @param {Listing} listing */
  async open(listing) {
    const kinds = new Set(listing.entry.inputs?.map(({ kind }) => kind).filter((kind) => kind !== "key"));
    /** @type {(kind: string) => Promise<[string, string[]]>} */
    const suggest = async (kind) => [kind, await ask("Suggest", { kind })];
    try {
      this.suggestions = new Map(await Promise.all([...kinds].map(suggest)));
      if (listing.readiness.detail === "shortfalls") this.shortfalls = (await ask("Isolation")).consequences;
      [this.seen, this.wasUsed] = [listing, true];
    } catch (error) {
      this.starting.fault = Fault.of(error);
    }
    redraw();
  }

  close() {
    [this.seen, this.name, this.starting.fault] = [null, "", null];
    this.#answers.clear();
    this.keepFocus();
  }

  /**
   * Its detail pane has been opened.
   *
   * @param {Listing} listing
   */
  async arrive(listing) {
    if (asks(listing) && !this.isInUse) await this.open(listing);
  }

  /** Its detail pane has been closed. Whatever was typed there stays, on the row. */
  leave() {
    const hasTyped = [this.name, ...this.#answers.values()].flat().some(Boolean);
    if (!hasTyped && !this.starting.busy) this.seen = null;
    // The pane is still drawn, and the row may be hidden behind it.
    requestAnimationFrame(() => this.keepFocus());
  }

  /**
   * Saves the answers and connects. A key is forgotten as it is sent.
   *
   * @param {Listing} listing
   */
  async submit(listing) {
    const { entry, fingerprint } = this.seen ?? listing;
    const inputs = entry.inputs ?? [];
    const given = inputs.map((input) => [input.name, this.answersTo(input).filter((it) => it.trim())]);
    const setup = {
      answers: Object.fromEntries(given.filter(([, answers]) => answers?.length)),
      name: this.name.trim() || undefined,
      confirmed: fingerprint,
    };
    inputs.filter(({ kind }) => kind === "key").forEach(({ name }) => this.#answers.delete(name));
    if (await this.#connect(listing, setup)) this.close();
  }

  async acceptShortfalls() {
    if (await this.starting.run(() => ask("AcceptShortfalls"))) this.close();
  }

  /**
   * @param {Listing} listing
   * @param {object} setup
   */
  async #connect(listing, setup) {
    const { id: entry, recipe } = listing.entry;
    [this.sent, this.wasUsed, this.offer] = [listing, true, null];
    const expectsSignIn = Boolean(recipe.hosted?.sign_in || (recipe.remote && "sign_in" in recipe.remote));
    const isDone = await this.start(() => ask("ConnectEntry", { entry, ...setup }), { expectsSignIn });
    this.sent = null;
    redraw();
    return isDone;
  }
}

/**
 * A hosted entry first says where it runs, and who holds what.
 *
 * @param {Listing} listing
 */
export function asks({ readiness, entry, connector }) {
  return ASKING.includes(readiness.state) || Boolean(entry.recipe.hosted && !connector);
}
