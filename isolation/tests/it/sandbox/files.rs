//! Grants on whole folders and files, and the folders that every program has.

use ferrule_isolation::Access::{Read, Write};
use ferrule_isolation::{Launcher, Spec};

use super::site::{FULL, LEVELS, Site, TYPICAL, finish, python};

#[tokio::test]
async fn only_what_is_granted_can_be_read_or_changed() {
    for mut site in Site::each("docs/a work/b single secret") {
        site.grant("docs", Read).grant("single", Read).grant("work", Write);
        assert_eq!(site.ok("cat docs/a single work/b").await, "docs/asinglework/b");
        site.ok("cd work && mkdir d && mv b d && ln d/b c && ln -s c e && echo new >e").await;
        assert_eq!(site.read("work/d/b"), "new\n");
        site.refuses(&[
            "cat secret",
            "cat work/../secret",
            "ln -s ../secret work/link && cat work/link",
            "ln secret work/hard",
            "ln docs/a work/hard",
            "mv docs/a work",
            "echo >new",
            "echo >docs/new",
            "echo >>single",
            "rm docs/a",
            &python("import os; os.truncate('docs/a', 0)"),
        ])
        .await;
        assert_eq!(site.read("docs/a"), "docs/a");
    }
}

#[tokio::test]
async fn with_namespaces_other_files_are_not_even_seen_and_modes_stay() {
    for level in [FULL, TYPICAL, (0, true)] {
        let mut site = Site::new(level, "docs/a secret");
        site.grant("docs", Read).refuses(&["test -e secret", "chmod 777 docs/a"]).await;
    }
}

#[tokio::test]
async fn the_home_is_writable_and_lasts() {
    for site in Site::each("") {
        site.ok("mkdir ~/.cache && echo kept >~/.cache/note").await;
        assert_eq!(site.ok("cat ~/.cache/note").await, "kept");
    }
}

#[tokio::test]
async fn the_usual_devices_work() {
    for site in Site::each("") {
        assert_eq!(
            site.ok("echo >/dev/null; head -c3 /dev/urandom | wc -c >/dev/stdout").await,
            "3"
        );
    }
}

#[tokio::test]
async fn temporary_files_are_private_and_do_not_last() {
    for site in Site::each("") {
        let file = site.ok(r#"file=$(mktemp) && echo >"$file" && echo "$file""#).await;
        site.ok(&format!("test ! -e {file}")).await;

        let of_host = tempfile::NamedTempFile::new_in("/tmp").unwrap();
        site.refuses(&[&format!("cat {}", of_host.path().display())]).await;
    }
}

#[tokio::test]
async fn grants_inside_the_temporary_folders_are_no_wider_than_elsewhere() {
    for (parent, level) in LEVELS.into_iter().flat_map(|at| [("/tmp", at), ("/dev/shm", at)]) {
        let mut site = Site::within(parent, level, "docs/a work/key data/db data/other");
        site.grant("docs", Read).ok("cat docs/a && mktemp").await;
        site.refuses(&["echo >docs/a", "cat work/key"]).await;

        site.grant("work", Write).protect("work/key").grant("data/db", Write);
        site.ok("echo >work/new && echo >data/db-wal && mktemp").await;
        site.refuses(&["echo >docs/a", "cat work/key", "cat data/other", "ls data"]).await;
    }
}

#[tokio::test]
async fn a_grant_on_the_root_spares_what_is_protected() {
    for mut site in Site::each("open keys/id") {
        site.grant("/", Read).protect("keys").ok("cat open && mktemp && ls /var").await;
        site.refuses(&["cat keys/id", "echo >open"]).await;
    }
}

#[tokio::test]
async fn a_path_in_the_systems_folders_can_be_protected() {
    for mut site in Site::each("") {
        site.protect("/etc/group").ok("ls /etc && grep root /etc/passwd").await;
        site.refuses(&["grep root /etc/group"]).await;
    }
}

#[tokio::test]
async fn a_grant_that_has_become_a_link_gives_nothing() {
    for mut site in Site::each("work/notes/a keys/id") {
        site.grant("work", Write).grant("work/notes", Write);
        site.ok("rm -r work/notes && ln -s ../keys work/notes").await;
        site.refuses(&["cat work/notes/id", "cat keys/id"]).await;
        assert_eq!(site.launch("true").await.ignored, [site.root.join("work/notes")]);
    }
}

#[tokio::test]
async fn a_path_that_was_granted_through_a_link_keeps_its_spelling() {
    for mut site in Site::each("real/a") {
        site.outside("ln -s real alias").await;
        site.policy.allow(site.root.join("alias"), Read).unwrap();
        assert_eq!(site.ok("cat alias/a").await, "real/a");
    }
}

#[tokio::test]
async fn it_starts_in_its_home_unless_the_working_folder_is_granted_or_shown() {
    for mut site in Site::each("work/inner/a other/b") {
        site.grant("work", Read);
        let home = site.spec("").home;
        let [shown, granted, other] = ["", "work/inner", "other"].map(|name| site.root.join(name));
        for (asked, given) in [(&shown, &shown), (&granted, &granted), (&other, &home)] {
            let spec = Spec { working_dir: asked.clone(), ..site.spec("pwd -P") };
            let started = finish(site.launcher().launch(&spec).await.unwrap()).await.unwrap();
            assert_eq!(std::path::Path::new(&started), given);
        }
    }
}
