//! What the records cannot say of themselves: where they begin and end.

use std::collections::VecDeque;
use std::io;

use serde::{Deserialize, Serialize};

use super::chain::{Key, Link, Sealed};
use super::folder::Folder;

/// The two ends of the chain, kept under the key in a file of their own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Anchor {
    /// The last file that rotation gave up. The chain that is kept begins where it ended.
    pub(super) dropped: Rotated,
    /// The rotated files that are kept, oldest first.
    pub(super) kept: VecDeque<Rotated>,
    /// The chain reaches at least this far. It never names a line that a power cut could take.
    pub(super) head: Link,
    /// The last record at the time that the log was found without a true anchor.
    pub(super) lost_after: Option<u64>,
}

/// A file that takes no more records.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Rotated {
    pub(super) number: u64,
    pub(super) end: Link,
}

impl Anchor {
    /// That of a log without records.
    pub(super) const EMPTY: Self = Self {
        dropped: Rotated { number: 0, end: Link::START },
        kept: VecDeque::new(),
        head: Link::START,
        lost_after: None,
    };

    /// The anchor in `folder`, if there is one and `key` sealed it.
    pub(super) fn load(folder: &Folder, key: &Key) -> io::Result<Option<Self>> {
        let is_true = |text: &Vec<u8>| {
            Sealed::parse(text).is_some_and(|line| key.follows(Link::ANCHOR, &line))
        };
        let text = folder.read_anchor()?.filter(is_true);
        Ok(text.and_then(|text| serde_json::from_slice(&text).ok()))
    }

    /// Puts it on the disk, unless it is there. The lines up to `head` must be there already.
    pub(super) fn save(&self, folder: &Folder, key: &Key) -> io::Result<()> {
        if Self::load(folder, key).is_ok_and(|saved| saved.as_ref() == Some(self)) {
            return Ok(());
        }
        let mut text = Vec::new();
        key.write(&mut text, Link::ANCHOR, self)?;
        folder.replace_anchor(&text)
    }

    /// The number of the last file that was rotated.
    pub(super) fn last_number(&self) -> u64 {
        self.kept.back().unwrap_or(&self.dropped).number
    }

    /// The anchor once `file` has been rotated, and no more than `keep` such files are left.
    pub(super) fn after_rotating(&self, file: Rotated, keep: usize) -> Self {
        let mut kept = self.kept.clone();
        kept.push_back(file);
        let dropped = kept.drain(..kept.len().saturating_sub(keep)).next_back();
        let dropped = dropped.unwrap_or(self.dropped);
        // Like any damage, it is reported for as long as the record after it is kept.
        let lost_after = self.lost_after.filter(|&seq| seq >= dropped.end.seq);
        Self { dropped, kept, head: file.end, lost_after }
    }
}
