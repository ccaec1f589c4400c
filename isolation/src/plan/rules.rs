//! Landlock's rules, and what is left for the porter.
//!
//! A rule covers all that is below its folder, and binds to an inode, not a name. So a folder with
//! something narrower below it gets a rule for each entry instead. That leaves the folder itself and
//! whatever is made in it later, which the porter opens by name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::disk::{Disk, Kind};
use super::places::{Place, Places};
use crate::Access;

/// What a runtime may load, and so what cannot be added beside a program's code.
const CODE_EXTENSIONS: [&str; 11] =
    ["js", "mjs", "cjs", "ts", "node", "wasm", "py", "pyc", "pth", "so", "sh"];
/// What Node adds to a name in `require`, after it has tried to run the bare name as a script.
const IMPLIED_EXTENSIONS: [&str; 3] = ["js", "json", "node"];
const CODE_NAMES: [&str; 5] = ["node_modules", "package.json", "__pycache__", ".bin", "bin"];

/// What Landlock allows at and below one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// Only listing.
    List,
    Allow(Access),
    /// Connecting to it, or using it as a device.
    Use(Access),
}

/// Which of a program's calls on files the porter must see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Duty {
    Nothing,
    Changes,
    Everything,
}

/// Why the porter acts on a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Errand {
    /// It is in a granted folder, and no rule covers it.
    Unruled,
    /// It is a data file or a journal. It must be a regular file.
    Data,
    /// It is an addition to the annex.
    Addition,
}

/// The file rules of one sandbox.
#[derive(Clone, Debug)]
pub(crate) struct Files {
    pub(super) places: Places,
    pub(crate) rules: BTreeMap<PathBuf, Rule>,
    pub(crate) duty: Duty,
}

impl Files {
    /// With `masked`, mounts hide the system's own secrets, which spares expanding `/etc`.
    pub(super) fn new(places: Places, masked: bool, disk: &dyn Disk) -> Self {
        let duty = match (places.data_files.is_empty(), &places.annex) {
            (false, _) => Duty::Everything,
            (true, Some(_)) => Duty::Changes,
            (true, None) => Duty::Nothing,
        };
        let all = places.all.clone();
        let mut files = Self { places, rules: BTreeMap::new(), duty };
        for (path, place) in all {
            files.add(path, place, masked, disk);
        }
        files
    }

    /// What a program may do with a real path.
    pub(crate) fn access(&self, path: &Path, disk: &dyn Disk) -> Option<Access> {
        let may_write = self.errand(path, Access::Write, disk).is_some();
        self.places.access(path).max(may_write.then_some(Access::Write))
    }

    /// Whether `path` may be used as `wanted`, although no lasting rule above it says so.
    pub(crate) fn errand(&self, path: &Path, wanted: Access, disk: &dyn Disk) -> Option<Errand> {
        // The rule of an expanded folder's entry is lost when that is removed and made again.
        let places = path.ancestors().skip(1).filter(|up| self.places.all.contains_key(*up));
        let mut above = places.filter_map(|folder| self.rules.get(folder));
        if above.any(|rule| matches!(rule, Rule::Allow(access) if *access >= wanted)) {
            return None;
        }
        match self.places.deciding(path) {
            Some(Place { access, is_system: false, .. }) if *access >= Some(wanted) => {
                Some(Errand::Unruled)
            }
            _ if self.places.is_data(path) && !self.places.all.contains_key(path) => {
                Some(Errand::Data)
            }
            Some(Place { access: Some(_), .. }) if self.is_addition(path, disk) => {
                Some(Errand::Addition)
            }
            _ => None,
        }
    }

    /// Whether moving or removing `path` would carry off something that has a place of its own.
    pub(crate) fn is_fixed(&self, path: &Path) -> bool {
        self.places.all.contains_key(path) || self.places.below(path).next().is_some()
    }

    /// Whether a file at `path` would be run in place of one of the annex's own. A folder would not.
    pub(crate) fn shadows_code(&self, path: &Path, disk: &dyn Disk) -> bool {
        let Some(original) = self.in_original(path) else { return false };
        let exists = |implied| disk.kind(&original.with_added_extension(implied)).is_some();
        IMPLIED_EXTENSIONS.into_iter().any(exists)
    }

    fn in_original(&self, path: &Path) -> Option<PathBuf> {
        let annex = self.places.annex.as_ref()?;
        Some(annex.original.join(path.strip_prefix(&annex.folder).ok()?))
    }

    fn is_addition(&self, path: &Path, disk: &dyn Disk) -> bool {
        let in_original = path.ancestors().map_while(|part| self.in_original(part));
        let mut new = in_original.take_while(|part| disk.kind(part).is_none()).peekable();
        new.peek().is_some() && !new.any(|part| could_be_loaded(&part))
    }

    fn add(&mut self, path: PathBuf, place: Place, masked: bool, disk: &dyn Disk) {
        let Place { access: Some(access), kind: Some(kind), is_system } = place else { return };
        let narrowest = self.places.below(&path).map(|below| below.access).min();
        let narrower = narrowest.filter(|narrowest| *narrowest < Some(access));
        let is_open = |below: &Place| below.is_system || below.access >= Some(access);
        let is_masked = masked && is_system && self.places.below(&path).all(is_open);
        let Some(floor) = narrower.filter(|_| kind == Kind::Folder && !is_masked) else {
            let is_special = matches!(kind, Kind::Socket | Kind::Device);
            self.rules
                .insert(path, if is_special { Rule::Use(access) } else { Rule::Allow(access) });
            return;
        };
        for (name, kind) in disk.list(&path) {
            let entry = path.join(name);
            if matches!(kind, Kind::Folder | Kind::File) && !self.places.all.contains_key(&entry) {
                self.add(entry, Place { kind: Some(kind), ..place }, masked, disk);
            }
        }
        let (rule, duty) = match floor {
            _ if is_system => (Some(Rule::List), Duty::Nothing),
            Some(floor) => (Some(Rule::Allow(floor)), Duty::Changes),
            None => (None, Duty::Everything),
        };
        self.rules.extend(rule.map(|rule| (path, rule)));
        self.duty = self.duty.max(duty);
    }
}

/// Whether a runtime might take a new entry at `path` for code.
fn could_be_loaded(path: &Path) -> bool {
    let starts_with = |path: &Path, mark| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(mark))
    };
    let holds_packages =
        |folder: &Path| folder.ends_with("node_modules") || starts_with(folder, b"@");
    path.extension().is_some_and(|own| CODE_EXTENSIONS.iter().any(|code| own == *code))
        || CODE_NAMES.iter().any(|code| path.ends_with(code))
        || (path.parent().is_some_and(holds_packages) && !starts_with(path, b"."))
}
