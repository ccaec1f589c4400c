//! The hub's rows, in one order of commits.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use async_trait::async_trait;
use ferrule_connector_core::store::{Changes, Held, Position, Row, SharedStore, Turn, Write};
use ferrule_connector_core::{BoxError, Store, limits};

use crate::pool::Lease;
use crate::schema::{self, Older};
use crate::secrets::Seen;
use crate::{Error, Postgres};

/// One commit in this many forgets old deletions.
const FORGET_EVERY: i64 = 1000;

/// A dump that is restored brings its epoch along, but into new tables.
const HEAD: &str = "
    select version, format, revision, horizon, generation,
        (select id # 'ferrule.rows'::regclass::oid::bigint from ferrule.epoch) as epoch
    from ferrule.head, ferrule.vault";
const NEW_EPOCH: &str = "insert into ferrule.epoch default values on conflict do nothing";
const SINCE: &str =
    "select tenant, key, value, revision from ferrule.rows where revision > $1 order by revision";
const HEARD: &str = "
    insert into ferrule.replicas values ($1, $2, $3, clock_timestamp()) on conflict (id)
    do update set epoch = excluded.epoch, revision = excluded.revision, heard = excluded.heard";
/// In a young epoch, nobody knows who was heard in the last one.
const LAGGARDS: &str = "
    select count(*) + (not exists (
        select from ferrule.epoch where since < clock_timestamp() - make_interval(secs => $4)))::int
    from ferrule.replicas
    where id <> $1 and heard > clock_timestamp() - make_interval(secs => $4)
        and (epoch is distinct from $2 or revision < $3)";
const WRITE: &str = "
    with head as (update ferrule.head set revision = revision + 1 returning revision)
    insert into ferrule.rows
    select $1, key, value, revision, now() from head, unnest($2::text[], $3::text[]) as it (key, value)
    on conflict (tenant, key)
    do update set value = excluded.value, revision = excluded.revision, written = excluded.written";
const FORGET: &str = "
    with gone as (
        delete from ferrule.rows where value is null and written < now() - interval '1 day'
        returning revision)
    update ferrule.head set horizon = greatest(horizon, (select max(revision) from gone));
    delete from ferrule.replicas where heard < now() - interval '1 day'";

struct Transaction {
    /// Until it is committed.
    lease: Option<Lease>,
    vault: Arc<Seen>,
}

impl Postgres {
    /// A hub first comes here once its key has opened the vault, so a wrong key migrates nothing.
    async fn lease(&self) -> Result<Lease, Error> {
        self.migrated.get_or_try_init(|| schema::prepare(&self.pool, Older::Migrate)).await?;
        self.pool.lease().await
    }
}

#[async_trait]
impl Store for Postgres {
    async fn load(&self) -> Result<Vec<Row>, BoxError> {
        let lease = self.lease().await?;
        let all = changes(&lease, &self.vault, None).await?.writes.into_iter();
        lease.done();
        let row = |(tenant, Write { key, value })| Some(Row { tenant, key, value: value? });
        Ok(all.filter_map(row).collect())
    }

    async fn commit(&self, tenant: &str, writes: Vec<Write>) -> Result<(), BoxError> {
        self.begin().await?.commit(tenant, writes, true).await.map(drop)
    }
}

#[async_trait]
impl SharedStore for Postgres {
    async fn follow(&self, replica: &str, since: Option<Position>) -> Result<Changes, BoxError> {
        let (lease, (epoch, revision)) =
            (self.lease().await?, since.map(|it| (it.epoch, it.revision)).unzip());
        // One that can never catch up again must fall silent, or every writer would wait for it.
        if self.is_failing.swap(true, Ordering::Relaxed) {
            head(&lease, &self.vault).await?;
        }
        lease.query(HEARD, &[&replica, &epoch, &revision]).await?;
        let changes = changes(&lease, &self.vault, since).await?;
        lease.done();
        self.is_failing.store(false, Ordering::Relaxed);
        Ok(changes)
    }

    async fn changed(&self) {
        self.listener.next().await;
    }

    async fn begin(&self) -> Result<Box<dyn Turn>, BoxError> {
        let lease = self.lease().await?;
        lease.run("begin; select from ferrule.head for update").await?;
        Ok(Box::new(Transaction { lease: Some(lease), vault: self.vault.clone() }))
    }

    async fn laggards(
        &self,
        replica: &str,
        Position { epoch, revision }: Position,
    ) -> Result<usize, BoxError> {
        let seconds = limits::STALE_AFTER.as_secs_f64();
        let counted = self.pool.query(LAGGARDS, &[&replica, &epoch, &revision, &seconds]).await?;
        Ok(counted.first().ok_or(Error::Silent)?.try_get::<_, i64>(0)?.try_into()?)
    }

    async fn leave(&self, replica: &str) -> Result<(), BoxError> {
        self.pool.query("delete from ferrule.replicas where id = $1", &[&replica]).await?;
        Ok(())
    }

    /// It has a connection to itself, since holders that filled the pool would wait for each other.
    async fn lock(&self, name: &str) -> Result<Held, BoxError> {
        let (client, connection) = self.pool.own().await?;
        tokio::spawn(connection);
        let take = async {
            client
                .batch_execute("begin; set local idle_in_transaction_session_timeout = '5min'")
                .await?;
            let take = "select pg_advisory_xact_lock(hashtextextended(encode($1, 'hex'), 1))";
            client.execute(take, &[&name.as_bytes()]).await
        };
        take.await.map_err(Error::from)?;
        Ok(Box::new(client))
    }
}

#[async_trait]
impl Turn for Transaction {
    async fn changes(&mut self, since: Option<Position>) -> Result<Changes, BoxError> {
        changes(self.lease.as_ref().ok_or(Error::Silent)?, &self.vault, since).await
    }

    async fn commit(
        mut self: Box<Self>,
        tenant: &str,
        writes: Vec<Write>,
        urgent: bool,
    ) -> Result<Position, BoxError> {
        let lease = self.lease.take().ok_or(Error::Silent)?;
        let last: BTreeMap<_, _> = writes.into_iter().map(|it| (it.key, it.value)).collect();
        let (keys, values): (Vec<_>, Vec<_>) = last.into_iter().unzip();
        lease.bulk(WRITE, &[&tenant.as_bytes(), &keys, &values]).await?;
        let (position, _) = head(&lease, &self.vault).await?;
        if position.revision % FORGET_EVERY == 0 {
            lease.run(FORGET).await?;
        }
        lease.run(if urgent { "notify ferrule; commit" } else { "commit" }).await?;
        lease.done();
        Ok(position)
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let Some(lease) = self.lease.take() {
            lease.roll_back();
        }
    }
}

/// The latest position, and the revision up to which deletions are forgotten.
async fn head(lease: &Lease, vault: &Seen) -> Result<(Position, i64), Error> {
    let mut head = lease.query_one(HEAD, &[]).await?;
    schema::check(&head)?;
    vault.check(head.try_get("generation")?)?;
    if head.try_get::<_, Option<i64>>("epoch")?.is_none() {
        lease.run(NEW_EPOCH).await?;
        head = lease.query_one(HEAD, &[]).await?;
    }
    let position = Position { epoch: head.try_get("epoch")?, revision: head.try_get("revision")? };
    Ok((position, head.try_get("horizon")?))
}

async fn changes(
    lease: &Lease,
    vault: &Seen,
    since: Option<Position>,
) -> Result<Changes, BoxError> {
    let (mut position, horizon) = head(lease, vault).await?;
    let is_known = |it: &Position| {
        it.epoch == position.epoch && (horizon..=position.revision).contains(&it.revision)
    };
    let (since, mut writes) = (since.filter(is_known), Vec::new());
    if since != Some(position) {
        for row in lease.bulk(SINCE, &[&since.map_or(0, |it| it.revision)]).await? {
            // The statement sees whole commits, and may see later ones than the head did.
            position.revision = position.revision.max(row.try_get("revision")?);
            let write = Write { key: row.try_get("key")?, value: row.try_get("value")? };
            if since.is_some() || write.value.is_some() {
                writes.push((String::from_utf8(row.try_get("tenant")?)?, write));
            }
        }
    }
    Ok(Changes { position, whole: since.is_none(), writes })
}
