//! One chain for each replica, shipped to the database.

use std::fs::{self, File};
use std::io::Write;

use ferrule_connector_core::Hub;

use crate::cluster::{Cluster, echo};

async fn problems(hub: &Hub) -> String {
    let all = hub.verify_replicas().await.unwrap().into_iter().flat_map(|(_, log)| log.problems);
    all.map(|problem| problem.to_string()).collect::<Vec<_>>().join("\n")
}

#[tokio::test]
async fn every_replicas_chain_is_shipped_whole_and_tampering_is_found() {
    let (cluster, [one, other]) = Cluster::of().await;
    let id = other.health().replica.unwrap().id;
    echo(&other).await.unwrap();
    other.shutdown().await;
    drop(other);

    // As a crash leaves it, in the middle of a character.
    let own =
        fs::read_dir(cluster.folder.path().join("1/replica")).unwrap().next().unwrap().unwrap();
    File::options()
        .append(true)
        .open(own.path().join("audit/audit.jsonl"))
        .unwrap()
        .write_all(b"{\"a\":\"\xc3")
        .unwrap();
    let other = cluster.replica(1).await;
    for _ in 0..3 {
        echo(&other).await.unwrap();
        assert_eq!(problems(&other).await, "");
    }
    assert_eq!(other.health().replica.map(|it| (it.id, it.unshipped)), Some((id.clone(), 0)));
    let sql = |statement: &str| {
        cluster.database.sql(&statement.replace("ITS", &format!("replica = '{id}'")))
    };
    assert_eq!(
        sql("select count(*) from ferrule.audit where ITS and record->>'outcome' = 'ok'"),
        "4"
    );
    assert_eq!(one.verify_replicas().await.unwrap().len(), 2);

    sql("create table kept as select * from ferrule.batches");
    let last = "after = (select max(after) from ferrule.batches where ITS)";
    for (tampering, found) in [
        (
            format!(
                "update ferrule.batches set lines = overlay(lines placing '3' from 10) where ITS and {last}"
            ),
            "was edited",
        ),
        (format!("delete from ferrule.batches where ITS and {last}"), "cut off"),
        ("delete from ferrule.batches where ITS and after = 0".into(), "missing"),
    ] {
        sql(&tampering);
        assert!(problems(&one).await.contains(found), "{tampering}");
        sql(
            "delete from ferrule.batches where ITS; insert into ferrule.batches select * from kept where ITS",
        );
    }
    sql("update ferrule.chains set seal = '' where ITS");
    assert!(problems(&one).await.contains("anchor"));

    // A replica whose own chain has gone ships it again from its spool.
    sql("delete from ferrule.batches where ITS; delete from ferrule.chains where ITS");
    assert_eq!(problems(&other).await, "");
    let calls = sql("select count(*) from ferrule.audit where ITS and record->>'outcome' = 'ok'");
    assert_eq!(calls, "4");
}
