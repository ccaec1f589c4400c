//! One state on PostgreSQL, for several hubs.
//!
//! [`Postgres`] is the hub's store, its vault's records and the archive of its audit log. Calls still
//! read the hub's snapshot in memory. The database sees secrets only as ciphertext, and every replica
//! needs the same master key.
//!
//! ```no_run
//! use ferrule_connector_core::Hub;
//! use ferrule_postgres::Postgres;
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let database = Postgres::connect(&"postgres://ferrule@db.internal/ferrule".parse()?).await?;
//! // This takes the key from `FERRULE_MASTER_KEY`. Each replica has a folder of its own.
//! let hub = database.serve(Hub::builder("state").inherit()?).open().await?;
//! # Ok(())
//! # }
//! ```

mod address;
mod archive;
mod error;
mod listener;
mod pool;
mod rows;
mod schema;
mod secrets;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ferrule_connector_core::HubBuilder;
use tokio::sync::OnceCell;

pub use self::address::Address;
pub use self::error::Error;
use self::listener::Listener;
use self::pool::Pool;
use self::schema::Older;
use self::secrets::Seen;

/// One replica's connections to the database. They are made again as needed.
pub struct Postgres {
    pool: Pool,
    listener: Listener,
    vault: Arc<Seen>,
    migrated: OnceCell<()>,
    /// Whether the last round of following did not end well.
    is_failing: AtomicBool,
}

impl Postgres {
    /// Connects, and makes the schema `ferrule`, or else leaves its migration to the first use.
    /// After an error, nothing has changed.
    pub async fn connect(address: &Address) -> Result<Self, Error> {
        let pool = Pool::new(address)?;
        schema::prepare(&pool, Older::Leave).await?;
        let (vault, migrated, is_failing) = Default::default();
        Ok(Self { listener: Listener::start(pool.clone()), pool, vault, migrated, is_failing })
    }

    /// Makes the hub of `builder` a replica on this database.
    pub fn serve(self, builder: HubBuilder) -> HubBuilder {
        let this = Arc::new(self);
        builder.replica(this.clone(), this.clone(), this)
    }
}

impl fmt::Debug for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Postgres").finish_non_exhaustive()
    }
}
