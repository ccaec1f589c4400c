//! Gets grids from the daemon, and a connector's tools only when they have changed.

use std::sync::Arc;

use ferrule_connector_core::{Grid, GridEdit, GridTool, WithTools};
use ferrule_gateway::{ClientError, ControlClient, operations};

use super::message::Rehearsal;
use crate::error::Result;

/// The tools of the last grid, which the next one shares if it can.
#[derive(Default)]
pub(super) struct Grids {
    tools_id: String,
    tools: Arc<[GridTool]>,
}

impl Grids {
    /// Finds the steps that the hub refuses by halving, so that one for a tool that has gone does not
    /// cost a person the others.
    pub(super) fn rehearse(
        &mut self,
        client: &mut ControlClient,
        edit: &GridEdit,
        others: &[GridEdit],
    ) -> Result<Rehearsal> {
        let mut grid_after = |steps| {
            let (connector, subject) = (edit.connector.clone(), edit.subject.clone());
            self.get(client, GridEdit { connector, subject, steps }, others.to_vec())
        };
        if let Ok(grid) = grid_after(edit.steps.clone()) {
            return Ok(Rehearsal { steps: edit.steps.clone(), grid: grid.into(), refusal: None });
        }
        let mut kept = Rehearsal { steps: vec![], grid: grid_after(vec![])?.into(), refusal: None };
        let mut untried = vec![edit.steps.as_slice()];
        while let Some(part) = untried.pop() {
            match grid_after([&kept.steps, part].concat()) {
                Ok(grid) => {
                    kept.steps.extend_from_slice(part);
                    kept.grid = grid.into();
                }
                Err(ClientError::Fault(_)) if part.len() > 1 => {
                    let (first, second) = part.split_at(part.len() / 2);
                    untried.extend([second, first]);
                }
                Err(ClientError::Fault(fault)) => kept.refusal = Some(fault),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(kept)
    }

    fn get(
        &mut self,
        client: &mut ControlClient,
        edit: GridEdit,
        others: Vec<GridEdit>,
    ) -> std::result::Result<Grid, ClientError> {
        let tools = WithTools::Unless(self.tools_id.clone());
        let mut grid = client.ask(&operations::GetGrid { edit, others, tools })?;
        if grid.tools_id == self.tools_id {
            grid.tools = self.tools.clone();
        } else {
            *self = Self { tools_id: grid.tools_id.clone(), tools: grid.tools.clone() };
        }
        Ok(grid)
    }
}
