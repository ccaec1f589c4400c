// One subject's unsaved steps, and the grid that the hub says they come to.

import { Fault } from "../../core/api.js";
import { redraw } from "../../core/screen.js";

/** @import { Subject } from "../../core/types.js" */
/** @import { Reader } from "./reader.js" */
/** @import { Grid, GridEdit, Step } from "./types.js" */

export class Draft {
  /** @type {Grid | undefined} */
  grid;
  /** @type {Fault | null} Why there is no fresh grid. */
  fault = null;
  /** @type {Fault | null} Why the last move was not made. */
  refusal = null;
  /** @type {Step[][]} The steps, as a person has taken them. */
  #moves = [];
  /** @type {string | undefined} Of the grid on which the first move was made. */
  #revision;
  /** The moves that the hub has not judged yet. */
  #pending = 0;
  #queue = Promise.resolve();

  /**
   * @param {string} connector
   * @param {Subject} subject
   * @param {() => Draft[]} edited All that would be saved together.
   * @param {Reader} reader
   */
  constructor(connector, subject, edited, reader) {
    this.reader = reader;
    this.edited = edited;
    this.connector = connector;
    this.subject = subject;
  }

  get isEdited() {
    return this.#pending > 0 || this.#moves.length > 0;
  }

  /** Whether what the steps started from has changed since. */
  get isStale() {
    return this.isEdited && this.#revision !== this.grid?.revision;
  }

  refresh() {
    return this.#inTurn(async () => {
      this.#show(await this.#read(this.#moves).catch(() => this.#replay()));
    });
  }

  /** @param {Step[]} steps */
  take(steps) {
    if (!this.isEdited) this.#revision = this.grid?.revision;
    this.#pending += 1;
    this.refusal = null;
    redraw();
    this.#inTurn(async () => {
      const grid = await this.#with(this.#moves, steps).finally(() => (this.#pending -= 1));
      this.#show(grid ?? (await this.#read(this.#moves)));
    });
  }

  /** Takes the grid that is shown as the one that the steps start from. */
  rebase() {
    this.#revision = this.grid?.revision;
  }

  discard() {
    this.refusal = null;
    return this.#inTurn(async () => {
      this.#moves = [];
    });
  }

  /** Its part of a `SaveGrids`, and a way to drop those moves once they are saved. */
  async toSave() {
    await this.#queue;
    const moves = [...this.#moves];
    const forget = () =>
      this.#inTurn(async () => {
        this.#moves = this.#moves.filter((move) => !moves.includes(move));
      });
    return { edit: this.#edit(moves), revision: this.#revision, forget };
  }

  /**
   * @param {Step[][]} moves
   * @returns {GridEdit}
   */
  #edit(moves) {
    return { connector: this.connector, subject: this.subject, steps: moves.flat() };
  }

  /**
   * @param {Step[][]} moves
   * @returns {Promise<Grid>}
   */
  #read(moves) {
    const others = this.edited().filter((other) => other !== this);
    return this.reader(this.#edit(moves), others.map((other) => other.#edit(other.#moves)));
  }

  /**
   * Adds `move` to `moves` and gives their grid, unless the hub refuses it.
   *
   * @param {Step[][]} moves
   * @param {Step[]} move
   */
  async #with(moves, move) {
    try {
      const grid = await this.#read([...moves, move]);
      moves.push(move);
      return grid;
    } catch (error) {
      this.refusal = Fault.of(error);
      return null;
    }
  }

  /** Keeps the moves that can still be made, as when a tool has gone. A hub that is down loses none. */
  async #replay() {
    /** @type {Step[][]} */
    const kept = [];
    await this.#read(kept);
    for (const move of this.#moves) await this.#with(kept, move);
    const grid = await this.#read(kept);
    this.#moves = kept;
    return grid;
  }

  /** @param {Grid} grid */
  #show(grid) {
    this.fault = null;
    // It would undo, for a moment, a tick that is still on its way.
    if (this.#pending > 0) return;
    this.grid = grid;
    if (!grid.changed) this.#moves = [];
  }

  /** @param {() => Promise<void>} work */
  #inTurn(work) {
    const note = (/** @type {unknown} */ error) => void (this.fault = Fault.of(error));
    return (this.#queue = this.#queue.then(work).catch(note).then(redraw));
  }
}
