//! A writable file in a folder that is not granted.

use std::os::unix::fs::PermissionsExt;

use ferrule_isolation::Access::Write;
use tokio::io::AsyncWriteExt;

use super::site::{Site, finish, python};
use crate::wait::read_line;

#[tokio::test]
async fn it_can_be_made_journalled_and_replaced() {
    for mut site in Site::each("data/other").into_iter().chain([Site::new((0, true), "data/other")])
    {
        site.grant("data/db", Write);
        site.ok("cd data; echo 1 >db && echo j >db-journal && cat db-journal && rm db-journal")
            .await;
        let replace = "cd data; echo 2 >db.tmp && mv db.tmp db && echo 3 >>db && test -f db";
        site.ok(&format!("{replace} && cp db .db.x7.tmp && mv .db.x7.tmp db")).await;
        assert_eq!(site.read("data/db"), "2\n3\n");
        assert_eq!(site.outside("ls -A data").await, "db\nother");
    }
}

#[tokio::test]
async fn its_siblings_stay_shut() {
    for mut site in Site::each("data/db data/other data/db2 data/deep/db") {
        site.grant("data/db", Write);
        site.refuses(&[
            "ls data",
            "cat data/other",
            "cat data/db2",
            "cat data/deep/db",
            "echo >data/new",
            "rm data/other",
            "mv data/other data/db",
            "mv data/db data/other",
            "ln data/other data/db-wal",
            "ln -s other data/db-wal",
            "mkdir data/db.tmp",
        ])
        .await;
        assert_eq!(site.read("data/other"), "data/other");
    }
}

#[tokio::test]
async fn a_journal_that_is_a_link_leads_nowhere() {
    for mut site in Site::each("data/db data/other") {
        site.grant("data/db", Write).outside("ln -s other data/db-wal").await;
        site.refuses(&["cat data/db-wal", "echo >data/db-wal"]).await;
    }
}

#[tokio::test]
async fn a_file_from_elsewhere_is_copied_in_and_never_moved() {
    for mut site in Site::each("data/db work/next") {
        site.grant("data/db", Write).grant("work", Write);
        site.refuses(&[&python("import os; os.rename('work/next', 'data/db')")]).await;
        site.ok("mv work/next data/db").await;
        assert_eq!(site.read("data/db"), "work/next");
    }
}

#[tokio::test]
async fn a_new_file_obeys_the_programs_umask() {
    for mut site in Site::each("data/other") {
        site.grant("data/db", Write).ok("umask 077; echo >data/db").await;
        let mode = site.root.join("data/db").metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600);
    }
}

#[tokio::test]
async fn sqlite_shares_a_database_and_its_locks_with_a_process_outside() {
    let connect = "import sqlite3; db = sqlite3.connect('data/db', 0, isolation_level=None)";
    let inside = |mode| {
        python(&format!(
            "{connect}
db.executescript('pragma journal_mode={mode}; create table t(n); begin; insert into t values (1)')
print(db.execute('pragma journal_mode').fetchone()[0], flush=True); input()
db.execute('commit'); print(flush=True); input()
print(db.execute('select sum(n) from t').fetchone()[0]); db.close()"
        ))
    };
    let insert = python(&format!("{connect}; db.execute('insert into t values (2)')"));
    for mode in ["wal", "delete"] {
        for mut site in Site::each("data/other") {
            let mut child = site.with_python().grant("data/db", Write).launch(&inside(mode)).await;
            assert_eq!(read_line(&mut child).await, mode);
            site.outside(&format!("{insert} 2>&1 | grep 'database is locked'")).await;

            child.stdin.write_all(b"\n").await.unwrap();
            read_line(&mut child).await;
            site.outside(&insert).await;
            child.stdin.write_all(b"\n").await.unwrap();
            assert_eq!(finish(child).await.unwrap(), "3");
            assert_eq!(site.outside("ls data").await, "db\nother");
        }
    }
}
