//! A key that the host hands in.

use async_trait::async_trait;

use crate::{BoxError, KeySource, MasterKey, VaultId};

/// The environment variable in which an operator supplies a key. This crate never reads it.
pub const MASTER_KEY_VARIABLE: &str = "FERRULE_MASTER_KEY";

/// A key that the host supplies, usually from [`MASTER_KEY_VARIABLE`]. Recorded as `environment`.
#[derive(Debug)]
pub struct GivenKey(MasterKey);

impl GivenKey {
    pub(crate) const NAME: &str = "environment";

    /// A read-only source that holds `key`.
    pub fn new(key: MasterKey) -> Self {
        Self(key)
    }
}

#[async_trait]
impl KeySource for GivenKey {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    async fn load(&self, _: VaultId) -> Result<Vec<MasterKey>, BoxError> {
        Ok(vec![self.0.clone()])
    }

    async fn save(&self, _: VaultId, _: &[MasterKey]) -> Result<(), BoxError> {
        Err("a given key is read-only".into())
    }

    fn is_read_only(&self) -> bool {
        true
    }
}
