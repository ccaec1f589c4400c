//! Who is let in: a link works once, and becomes a cookie and a key.
//!
//! A browser sends a cookie to every port of a host, so any other local server that it visits gets
//! ours. The key is therefore needed too. It is kept in the origin's own storage, and is sent in a
//! header that no other origin can set, which also stops forged requests.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::{HeaderMap, header};
use ferrule_gateway::operations::{OpenConsole, Secret};
use ferrule_gateway::{Controller, Fault};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use crate::attempts::Attempts;
use crate::limits;

const KEY_HEADER: &str = "ferrule-key";

/// One browser's rights, and the shell that let it in.
pub(crate) struct Session {
    pub(crate) controller: Controller,
    pub(crate) shell: BTreeMap<String, Secret>,
    pub(crate) folder: Option<PathBuf>,
    pub(crate) ends: Instant,
    pub(crate) attempts: Attempts,
    port: u16,
}

#[derive(Default)]
pub(crate) struct Sessions {
    passes: Mutex<VecDeque<Pass>>,
    used: AtomicBool,
}

/// Only hashes are kept and compared, so the time that a comparison takes tells nothing.
struct Pass {
    proof: Proof,
    ends: Instant,
    session: Arc<Session>,
}

#[derive(PartialEq)]
enum Proof {
    Ticket([u8; 32]),
    CookieAndKey([u8; 32], [u8; 32]),
}

/// What a browser gets for its ticket.
pub(crate) struct Admission {
    pub(crate) set_cookie: String,
    pub(crate) key: String,
}

impl Sessions {
    /// Returns a new link's ticket.
    pub(crate) fn invite(
        &self,
        controller: Controller,
        OpenConsole { shell, folder, .. }: OpenConsole,
        port: u16,
    ) -> Result<String, Fault> {
        let (ticket, now) = (random()?, Instant::now());
        let session = Session {
            controller,
            shell,
            folder,
            port,
            ends: now + limits::SESSION_LIFETIME,
            attempts: Attempts::default(),
        };
        let proof = Proof::Ticket(hash(&ticket));
        let mut passes = self.passes.lock();
        passes.retain(|pass| now < pass.ends);
        if passes.len() >= limits::PASSES {
            passes.pop_front();
        }
        passes.push_back(Pass {
            proof,
            ends: now + limits::LINK_LIFETIME,
            session: session.into(),
        });
        self.note_use();
        Ok(ticket)
    }

    pub(crate) fn redeem(&self, ticket: &str) -> Option<Admission> {
        let (cookie, key, mut passes) = (random().ok()?, random().ok()?, self.passes.lock());
        let pass = find(&mut passes, &Proof::Ticket(hash(ticket)))?;
        (pass.proof, pass.ends) =
            (Proof::CookieAndKey(hash(&cookie), hash(&key)), pass.session.ends);
        // Each daemon's cookie has its own name, so that two consoles can be open at once.
        let set_cookie =
            format!("ferrule-{}={cookie}; Path=/api; HttpOnly; SameSite=Strict", pass.session.port);
        Some(Admission { set_cookie, key })
    }

    /// The session whose cookie and key a request has.
    pub(crate) fn of(&self, headers: &HeaderMap) -> Option<Arc<Session>> {
        let key = hash(headers.get(KEY_HEADER)?.to_str().ok()?);
        let lines = headers.get_all(header::COOKIE).into_iter();
        let lines: Vec<_> = lines.map(|line| String::from_utf8_lossy(line.as_bytes())).collect();
        let cookies = lines.iter().flat_map(|line| line.split(';'));
        let mut ours = cookies.filter_map(|it| it.trim().strip_prefix("ferrule-")?.split_once('='));
        let mut passes = self.passes.lock();
        let session = ours.find_map(|(_, cookie)| {
            Some(find(&mut passes, &Proof::CookieAndKey(hash(cookie), key))?.session.clone())
        })?;
        self.note_use();
        Some(session)
    }

    pub(crate) fn note_use(&self) {
        self.used.store(true, Ordering::Relaxed);
    }

    pub(crate) fn has_been_used(&self) -> bool {
        self.used.swap(false, Ordering::Relaxed)
    }
}

fn find<'a>(passes: &'a mut VecDeque<Pass>, proof: &Proof) -> Option<&'a mut Pass> {
    passes.iter_mut().find(|pass| pass.proof == *proof && Instant::now() < pass.ends)
}

fn hash(text: &str) -> [u8; 32] {
    Sha256::digest(text).into()
}

fn random() -> Result<String, Fault> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| Fault::new(format!("no randomness: {error}")))?;
    Ok(hex::encode(bytes))
}
