//! Agents that the hub knows by name.

use ferrule_grants::{Agent, AgentName, Subject};
use ferrule_vault::{ExposeSecret, SecretString};

use super::Tenant;
use super::delegation::revoke_orphans;
use super::grants::{delete_grant, store_grant};
use crate::audit::Change;
use crate::digest::{Digest, random};
use crate::state::{AgentRecord, Key, Record};
use crate::{Error, Identity, Run, limits};

impl Tenant {
    /// Registers an agent, and returns its token. Only a hash of that is kept.
    pub async fn add_agent(&self, agent: Agent) -> Result<SecretString, Error> {
        let name = self.check_agent(&agent)?;
        let (token, hash) = new_token();
        self.edit(|edit| {
            if edit.agents.contains_key(&name) {
                return Err(Error::AgentExists(name));
            }
            edit.put(Record::Agent(name, AgentRecord { agent: agent.clone(), token: hash }))
                .audit(Change::AgentAdded(agent));
            Ok(token)
        })
        .await
    }

    /// Lets `change` set an agent's audience and teams, and returns the agent. Its open runs follow.
    pub async fn edit_agent(
        &self,
        name: &AgentName,
        change: impl FnOnce(&mut Agent),
    ) -> Result<Agent, Error> {
        self.edit(|edit| {
            let mut record = edit.agent(name)?.clone();
            change(&mut record.agent);
            record.agent.name = Some(name.clone());
            self.check_agent(&record.agent)?;
            let agent = record.agent.clone();
            edit.put(Record::Agent(name.clone(), record)).audit(Change::AgentEdited(agent.clone()));
            // What it delegated follows it too.
            for entry in edit.connectors.clone().values() {
                for child in entry.grants.iter().filter(|grant| {
                    grant.parent.as_ref().is_some_and(|parent| parent.name == agent.name)
                }) {
                    let mut child = child.clone();
                    child.parent = Some(agent.clone());
                    store_grant(edit, entry, child);
                }
            }
            Ok(agent)
        })
        .await
    }

    /// Gives an agent a new token. The old one stops working.
    pub async fn rotate_token(&self, name: &AgentName) -> Result<SecretString, Error> {
        let (token, hash) = new_token();
        self.edit(|edit| {
            let record = AgentRecord { token: hash, ..edit.agent(name)?.clone() };
            edit.put(Record::Agent(name.clone(), record))
                .audit(Change::AgentTokenRotated { name: name.clone() });
            Ok(token)
        })
        .await
    }

    /// Removes an agent with its own grants, rules and questions, and revokes what it delegated. Its
    /// open runs are left with no tools.
    pub async fn remove_agent(&self, name: &AgentName) -> Result<(), Error> {
        self.edit(|edit| {
            edit.agent(name)?;
            let subject = Subject::Agent(name.clone());
            let is_it = |agent: &Agent| agent.name.as_ref() == Some(name);
            for (connector, entry) in &edit.connectors.clone() {
                if entry.grants.get(&subject).is_some() {
                    delete_grant(edit, entry, &subject);
                }
                for rule in
                    entry.grants.standing().filter(|rule| rule.agent.as_ref().is_some_and(is_it))
                {
                    edit.delete(Key::Standing(connector.clone(), rule.id.clone()));
                }
                revoke_orphans(edit, connector.as_str(), is_it)?;
            }
            for question in edit
                .questions
                .clone()
                .values()
                .filter(|question| question.agent.as_ref().is_some_and(is_it))
            {
                edit.delete(Key::Question(question.id.clone()));
            }
            for offer in
                edit.offers.clone().values().filter(|it| it.agent.as_ref().is_some_and(is_it))
            {
                edit.delete(Key::Offer(offer.id.clone()));
            }
            for (key, document) in edit.documents.0.clone().iter() {
                if document.agent.as_ref() == Some(name) {
                    edit.delete(Key::Document(key.clone()));
                }
            }
            // A later agent of this name must not inherit what a person allowed this one.
            for id in
                edit.aside.runs_where(|run| run.identity == Identity::Registered(name.clone()))
            {
                edit.delete(Key::Run(id));
            }
            let own = self
                .runs()
                .into_iter()
                .filter(|run| run.identity == Identity::Registered(name.clone()));
            let own: Vec<_> = own.filter_map(|run| self.open_run(&run.id).ok()).collect();
            edit.once_stored(move || own.iter().for_each(Run::reset));
            edit.delete(Key::Agent(name.clone()))
                .audit(Change::AgentRemoved { name: name.clone() });
            Ok(())
        })
        .await
    }

    /// The registered agents, in order of name.
    pub fn agents(&self) -> Vec<Agent> {
        self.snapshot().agents.values().map(|record| record.agent.clone()).collect()
    }

    /// The agent that `token` belongs to.
    pub fn authenticate(&self, token: &str) -> Option<Identity> {
        // The time that comparing hashes takes tells nothing about a token.
        self.snapshot().tokens.get(&Digest::of(token)).cloned().map(Identity::Registered)
    }

    /// Returns once `token` is no agent's any more.
    pub fn until_revoked(&self, token: &str) -> impl Future<Output = ()> + Send + use<> {
        let hash = Digest::of(token);
        self.wait_while(move |tenant| tenant.snapshot().tokens.contains_key(&hash))
    }

    fn check_agent(&self, agent: &Agent) -> Result<AgentName, Error> {
        let name = agent.name.clone().unwrap_or_else(|| "".into());
        check_name(name.as_str())?;
        agent.teams.iter().try_for_each(|team| check_name(team.as_str()))?;
        self.check_audience(&agent.audience).map(|()| name)
    }
}

pub(super) fn check_name(name: &str) -> Result<(), Error> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.@".contains(&byte);
    if (1..=limits::NAME_LENGTH).contains(&name.len()) && name.bytes().all(allowed) {
        return Ok(());
    }
    Err(Error::Name(format!("{name:.100}")))
}

fn new_token() -> (SecretString, Digest) {
    let token = SecretString::from(format!("frl_{}", random::<32>()));
    let hash = Digest::of(token.expose_secret());
    (token, hash)
}
