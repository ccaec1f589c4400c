//! A copy of a program's code, beside which it may keep data.

use ferrule_isolation::Annex;

use super::site::Site;

async fn with_annex(mut site: Site) -> Site {
    site.put("original/node_modules/app/index.js original/node_modules/app/store.js");
    site.put("original/node_modules/app/README");
    site.outside("cp -al original copy").await;
    let [folder, original] = ["copy", "original"].map(|name| site.root.join(name));
    site.policy.annex = Some(Annex { folder, original });
    site
}

#[tokio::test]
async fn data_can_be_kept_beside_the_code() {
    for site in Site::each("") {
        let site = with_annex(site).await;
        let in_app = |command| format!("cd copy/node_modules/app && {command}");
        site.ok(&in_app("mkdir store && echo 1 >store/a.tmp && mv store/a.tmp memory.json")).await;
        let again = in_app("echo 2 >>memory.json && rmdir store && cat memory.json");
        assert_eq!(site.ok(&again).await, "1\n2");
    }
}

#[tokio::test]
async fn the_code_cannot_be_changed_or_added_to() {
    for site in Site::each("") {
        let commands = [
            "echo >index.js",
            "echo >README",
            "rm README",
            "mv index.js index.txt",
            "echo >new.js",
            "echo >data && mv data new.py",
            "echo >data && mv data README",
            "mkdir node_modules",
            "ln -s index.js link",
            // Node runs these for `require('./store')` and `require('optional')`.
            "echo >store",
            "echo >data && mv data store",
            "echo >../optional",
            "cat ../../../original/node_modules/app/README",
        ];
        let commands = commands.map(|command| format!("cd copy/node_modules/app && {command}"));
        with_annex(site).await.refuses(&commands.each_ref().map(String::as_str)).await;
    }
}
