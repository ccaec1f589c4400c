// Gets grids from the hub, and a connector's tools only when they have changed.

import { ask } from "../../core/api.js";

/** @import { Grid, GridEdit, Row, Tool } from "./types.js" */

/** @typedef {(edit: GridEdit, others: GridEdit[]) => Promise<Grid>} Reader */

/** @returns {Reader} */
export function gridReader() {
  /** @type {{ id: string, tools: Tool[] }} */
  let latest = { id: "", tools: [] };
  return async (edit, others) => {
    const known = latest;
    /** @type {Grid} */
    const grid = await ask("GetGrid", { edit, others, tools: { unless: known.id } });
    const { tools } = (latest = grid.tools_id === known.id ? known : { id: grid.tools_id, tools: grid.tools });
    // Each row is a copy, since a control shows its new value there until the hub answers.
    const cells = grid.cell_of.map((at) => grid.cells[at]);
    const rows = tools.map(({ name, description }, at) => /** @type {Row} */ ({ ...cells[at], name, description }));
    return { ...grid, rows };
  };
}
