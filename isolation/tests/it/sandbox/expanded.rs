//! A granted folder with something narrower below it.

use ferrule_isolation::Access::{Read, Write};

use super::site::{Site, python};

/// A writable `me`, in which two protected paths exist and two do not.
fn homes() -> [Site; 3] {
    Site::each("me/notes me/src/main me/keys/id me/token me/config/app/rc").map(|mut site| {
        site.grant("me", Write).protect("me/keys me/token me/config/cloud me/share/ring");
        site
    })
}

#[tokio::test]
async fn it_works_like_any_other_folder() {
    for site in homes() {
        assert_eq!(site.ok("cd me; echo *").await, "config keys notes src token");
        for command in [
            "echo 1 >new && echo 2 >>new && mv new notes && grep 2 notes",
            "mkdir -p a/b && cp -r src a/b && mv a c && cat c/b/src/main && find c | grep main",
            "mv src/main c && mv c src && rm -r src/c",
            "ln -s notes link && echo 3 >link && grep 3 notes && rm link",
            "mkdir config/other && echo >config/other/rc && rm -r config/app",
        ] {
            site.ok(&format!("cd me && {command}")).await;
        }
        assert_eq!(
            site.outside("cd me; echo * config/*/*").await,
            "config keys notes src token config/other/rc"
        );
    }
}

#[tokio::test]
async fn a_folder_that_is_removed_and_made_again_still_works() {
    for mut site in homes() {
        let truncate = python("import os; os.truncate('src/new', 2)");
        let command = format!("cd me; rm -r src && mkdir src && echo text >src/new && {truncate}");
        assert_eq!(site.with_python().ok(&format!("{command} && cat src/new")).await, "te");
    }
}

#[tokio::test]
async fn protected_paths_stay_shut() {
    for site in homes() {
        site.refuses(&[
            "cat me/keys/id",
            "cat me/token",
            "ls me/keys | grep id",
            "echo >me/token",
            "echo >me/keys/new",
            "rm me/token",
            "mv me/notes me/token",
            "mv me/token me/src",
            "mv me/keys me/open",
            "ln me/token me/src/hard",
            "ln -s ../keys me/src/link && cat me/src/link/id",
            "ln -s token me/link && cat me/link",
            "cat /proc/self/cwd/me/token",
        ])
        .await;
        assert_eq!(site.read("me/token"), "me/token");
    }
}

#[tokio::test]
async fn protected_paths_cannot_be_made_or_moved_by_way_of_their_parents() {
    for site in homes() {
        site.refuses(&[
            "mkdir me/config/cloud",
            "ln -s app me/config/cloud",
            "mv me/src me/config/cloud",
            "mv me/config me/moved",
            "mv me/src me/share",
            "ln -s src me/share",
            "mkdir -p me/share && echo >me/share/ring",
            "mv me elsewhere",
        ])
        .await;
    }
}

#[tokio::test]
async fn protected_paths_that_appear_or_are_replaced_later_stay_shut() {
    for site in homes() {
        let mut shell = site.shell().await;
        assert!(shell.can("mkdir me/share").await);
        site.outside("cd me; rm -r keys token").await;
        site.put("me/keys/id me/token me/config/cloud/id me/share/ring me/share/open me/late");

        assert!(shell.can("cat me/late me/share/open").await);
        for name in ["keys/id", "token", "config/cloud/id", "share/ring"] {
            for verb in ["cat", "echo >", "rm"] {
                assert!(!shell.can(&format!("{verb} me/{name}")).await, "{verb} {name}");
            }
        }
    }
}

#[tokio::test]
async fn a_protected_link_is_shut_at_both_ends() {
    for mut site in Site::each("me/dotfiles/rc me/dotfiles/other") {
        site.outside("ln -s dotfiles/rc me/rc").await;
        site.grant("me", Write).protect("me/rc").ok("cat me/dotfiles/other").await;
        site.refuses(&["cat me/rc", "cat me/dotfiles/rc", "rm me/rc", "mv me/dotfiles me/x"]).await;
    }
}

#[tokio::test]
async fn a_projects_list_of_servers_is_protected_unasked() {
    for mut site in Site::each("app/.mcp.json app/.cursor/mcp.json app/.cursor/rules") {
        site.grant("app", Write).ok("echo >app/new && cat app/.cursor/rules").await;
        site.refuses(&["cat app/.mcp.json", "echo >app/.cursor/mcp.json"]).await;
    }
}

#[tokio::test]
async fn a_readable_one_stays_read_only() {
    for mut site in Site::each("me/notes me/src/main me/keys/id") {
        site.grant("me", Read).protect("me/keys").ok("ls me && cat me/notes me/src/main").await;
        site.refuses(&["cat me/keys/id", "echo >me/new", "echo >me/src/main", "rm me/notes"]).await;
    }
}

#[tokio::test]
async fn a_read_only_folder_inside_a_writable_one_holds() {
    for mut site in Site::each("app/lib/code/main app/lib/code/out/log") {
        site.grant("app", Write).grant("app/lib/code", Read).grant("app/lib/code/out", Write);
        site.ok("cd app; cp lib/code/main new && mv new lib && echo >lib/code/out/new").await;
        site.refuses(&[
            "echo >app/lib/code/main",
            "echo >app/lib/code/new",
            "rm app/lib/code/main",
            "ln app/lib/code/main app/hard",
            "mv app/lib/code app/moved",
            "mv app/lib app/moved",
        ])
        .await;
    }
}

#[tokio::test]
async fn a_grant_below_a_protected_folder_opens_only_itself() {
    for mut site in homes() {
        site.put("me/keys/known");
        site.grant("me/keys/known", Read).ok("cat me/keys/known").await;
        site.refuses(&["cat me/keys/id", "echo >me/keys/known"]).await;
    }
}
