//! The audit log, and how the hub stands.

use std::io;

use ferrule_connector_core::audit::{self, AuditFile, Filter, Page, Start, Verification};
use ferrule_connector_core::{Health, Hub};

use super::Access::Anyone;
use crate::Fault;

operations! { |hub, _progress|
    /// Reads the audit log of the hub's default tenant.
    ReadAudit { filter: Filter, start: Start, limit: usize } -> Page, Anyone => {
        let filter = Filter { tenant: Some(hub.id().to_owned()), ..filter };
        with_audit_log(hub, move |log| log.read(&filter, start, limit)).await?
    };
    /// Lists the kinds of event that it has.
    AuditEvents {} -> Vec<String>, Anyone => audit::events().map(str::to_owned).collect();
    /// Verifies the audit log.
    VerifyAudit {} -> Verification, Anyone => with_audit_log(hub, AuditFile::verify).await?;
    /// Verifies what each replica has shipped of its own.
    VerifyReplicas {} -> Vec<(String, Verification)>, Anyone => hub.verify_replicas().await?;
    /// Says how the hub stands.
    GetHealth {} -> Health, Anyone => hub.health();
}

async fn with_audit_log<T: Send + 'static>(
    hub: &Hub,
    read: impl FnOnce(&AuditFile) -> io::Result<T> + Send + 'static,
) -> Result<T, Fault> {
    let log =
        hub.audit_log().ok_or_else(|| Fault::new("this hub's host keeps the audit log itself"))?;
    let read =
        tokio::task::spawn_blocking(move || read(&log)).await.map_err(io::Error::other).flatten();
    read.map_err(|error| Fault::new(format!("cannot read the audit log: {error}")))
}
