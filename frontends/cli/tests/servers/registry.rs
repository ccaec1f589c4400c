//! A registry for npm and uv, with the pinned test tools and whatever a test publishes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use ferrule_testkit::tools_dir;
use serde_json::{Map, Value, json};

use crate::web::{self, Reply, Request};

pub(crate) const TOKEN: &str = "registry-token";
/// `user:TOKEN`, as HTTP sends it.
const LOGIN: &str = "Basic dXNlcjpyZWdpc3RyeS10b2tlbg==";

pub(crate) struct Registry {
    pub(crate) address: String,
    shelf: Arc<Mutex<Shelf>>,
}

#[derive(Default)]
struct Shelf {
    /// Each archive, with its manifest if it is npm's.
    archives: Vec<(PathBuf, Value)>,
    is_private: bool,
    requests: usize,
}

impl Registry {
    pub(crate) fn new() -> Self {
        let shelf = Arc::<Mutex<Shelf>>::default();
        let served = shelf.clone();
        let address = web::serve(move |request| served.lock().unwrap().answer(request));
        let registry = Self { address, shelf };
        for entry in fs::read_dir(tools_dir().join("registry")).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|own| own != "json") {
                registry.publish(&path);
            }
        }
        registry
    }

    /// An archive is npm's if it has a manifest beside it.
    pub(crate) fn publish(&self, archive: &Path) {
        let manifest = fs::read(archive.with_extension("json")).unwrap_or_default();
        let manifest = serde_json::from_slice(&manifest).unwrap_or_default();
        self.shelf().archives.push((archive.to_owned(), manifest));
    }

    pub(crate) fn require_token(&self) {
        self.shelf().is_private = true;
    }

    pub(crate) fn requests(&self) -> usize {
        self.shelf().requests
    }

    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.shelf.lock().unwrap()
    }
}

impl Shelf {
    fn answer(&mut self, request: &Request) -> Reply {
        self.requests += 1;
        let offered = request.header("authorization").unwrap_or_default();
        if self.is_private && offered != LOGIN && offered.strip_prefix("Bearer ") != Some(TOKEN) {
            return Reply::status(401);
        }
        let path = request.path.trim_matches('/').replace("%2f", "/");
        let found = match path.split_once('/') {
            Some(("files", name)) => self.file(name),
            Some(("simple", name)) => self.python_index(name),
            _ => self.npm_index(&path, request.header("host").unwrap()),
        };
        found.unwrap_or(Reply::status(404))
    }

    fn file(&self, name: &str) -> Option<Reply> {
        let (path, _) = self.archives.iter().find(|(path, _)| path.ends_with(name))?;
        Some(Reply::ok("application/octet-stream", fs::read(path).unwrap()))
    }

    fn python_index(&self, package: &str) -> Option<Reply> {
        let prefix = package.replace('-', "_") + "-";
        let names = self.archives.iter().map(|(path, _)| file_name(path));
        let names = names.filter(|name| name.to_lowercase().starts_with(&prefix));
        let links: Vec<_> =
            names.map(|name| format!(r#"<a href="/files/{name}">{name}</a>"#)).collect();
        (!links.is_empty()).then(|| Reply::ok("text/html", links.concat()))
    }

    fn npm_index(&self, package: &str, host: &str) -> Option<Reply> {
        let mut versions = Map::new();
        for (path, manifest) in self.archives.iter().filter(|(_, one)| one["name"] == package) {
            let mut manifest = manifest.clone();
            manifest["dist"] =
                json!({ "tarball": format!("http://{host}/files/{}", file_name(path)) });
            versions.insert(manifest["version"].as_str()?.to_owned(), manifest);
        }
        let latest = versions.keys().max()?;
        let index =
            json!({ "name": package, "dist-tags": { "latest": latest }, "versions": versions });
        Some(Reply::ok("application/json", index.to_string()))
    }
}

fn file_name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}
