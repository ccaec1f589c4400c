//! The state folder.

use std::env;
use std::path::{self, PathBuf};

use etcetera::BaseStrategy;
use ferrule_gateway::Fault;

use crate::error::{Error, Result};

pub(crate) const VARIABLE: &str = "FERRULE_HOME";

/// `$FERRULE_HOME`, or else `ferrule` in the platform's state folder.
pub(crate) fn folder() -> Result<PathBuf> {
    let platform = || {
        let unknown = |_| Fault::new("cannot find your home folder").fix(format!("set {VARIABLE}"));
        etcetera::base_strategy::choose_native_strategy().map_err(unknown)
    };
    let Some(given) = env::var_os(VARIABLE).filter(|given| !given.is_empty()).map(PathBuf::from)
    else {
        let platform = platform()?;
        return Ok(platform.state_dir().unwrap_or_else(|| platform.data_dir()).join("ferrule"));
    };
    // No shell expands a value in an MCP client's config file.
    if let Ok(below_home) = given.strip_prefix("~") {
        return Ok(platform()?.home_dir().join(below_home));
    }
    path::absolute(given).map_err(Error::doing(format!("resolve {VARIABLE}")))
}
