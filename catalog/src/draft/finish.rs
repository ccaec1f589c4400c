//! Checking a draft, and parting its secrets from the rest.

use std::collections::BTreeMap;
use std::ops::Range;

use secrecy::ExposeSecret;

use super::{Draft, Source, VALUE_LIMIT};
use crate::remote::for_http;
use crate::{
    Command, Definition, Error, Hosted, Launch, Sandbox, Secret, Secrets, Template, VariableName,
    credential,
};

impl Draft {
    /// Checks the draft, and parts the secrets from the rest.
    pub fn finish(self) -> Result<(Definition, Secrets), Error> {
        let name = self.name.parse()?;
        self.sandbox.check()?;
        let is_command = matches!(self.source, Source::Words(_));
        let has_options = self.sandbox != Sandbox::default();
        if matches!(self.source, Source::Url(_)) && (has_options || self.unconfined) {
            return Err(Error::RemoteSandbox);
        } else if has_options && (self.unconfined || !is_command) {
            return Err(Error::NoSandbox);
        }
        let mut secrets = Secrets::new();
        let launch = match &self.source {
            Source::Url(_) if !self.env.is_empty() => return Err(Error::RemoteVariables),
            Source::Url(url) => {
                let inherited = self.inherited_for_http(&mut secrets)?;
                let url = url.checked("the URL")?.trim();
                let found = self.with_concealed(credential::find_in_url(url), url);
                Launch::Remote(self.remote.finish(
                    Template::lift_at(found, url, "url:key", &mut secrets),
                    inherited,
                    &mut secrets,
                )?)
            }
            _ if !self.remote.is_empty() => return Err(Error::NotRemote),
            Source::Words(words) => Launch::Command(self.command(words, &mut secrets)?),
            Source::Host(hosted) => {
                let inherited = self.inherited_for_http(&mut secrets)?;
                self.variables(&mut secrets)?;
                Launch::Hosted(Hosted { inherited, ..hosted.clone() })
            }
        };
        let definition = Definition {
            name,
            launch,
            origin: self.origin,
            sharing: self.sharing,
            stateless: self.stateless,
            timeouts: self.timeouts,
            trust_annotations: self.trust_annotations,
            traits: self.traits,
            reading: self.reading,
            tools: self.tools,
        };
        Ok((definition, secrets))
    }

    fn command(&self, words: &[Secret], secrets: &mut Secrets) -> Result<Command, Error> {
        let (program, rest) = words.split_first().ok_or(Error::NoProgram)?;
        let program = program.checked("the program")?;
        if program.trim().is_empty() {
            return Err(Error::NoProgram);
        }
        if let Some((name, _)) = program.trim_start().split_once('=')
            && let Ok(name) = name.parse()
        {
            return Err(Error::VariableAsProgram { name });
        }

        let mut args = Vec::new();
        let mut flag = "";
        for (word, position) in rest.iter().zip(1..) {
            let text = word.checked(&format!("argument {position}"))?;
            let found = self.with_concealed(credential::find(flag, text), text);
            args.push(Template::lift_at(found, text, &format!("arg:{position}"), secrets));
            flag = if text.starts_with('-') && !text.contains('=') { text } else { "" };
        }

        Ok(Command {
            program: program.into(),
            args,
            env: self.variables(secrets)?,
            inherited: self.inherited(secrets)?,
            working_dir: self.working_dir.clone(),
            sandbox: (!self.unconfined).then(|| self.sandbox.clone()),
        })
    }

    fn variables(&self, secrets: &mut Secrets) -> Result<BTreeMap<VariableName, Template>, Error> {
        let keep = |(name, value): (&String, _)| {
            let (variable, value) = variable(name, value)?;
            secrets.insert(name.clone(), value.into());
            Ok((variable, Template::secret(name)))
        };
        self.env.iter().map(keep).collect()
    }

    fn inherited_for_http(
        &self,
        secrets: &mut Secrets,
    ) -> Result<BTreeMap<VariableName, Template>, Error> {
        for_http(self.inherited(secrets)?, self.working_dir.as_deref(), secrets)
    }

    /// Adds the places of what was concealed to those of the credentials `found` in `text`.
    fn with_concealed(&self, mut found: Vec<Range<usize>>, text: &str) -> Vec<Range<usize>> {
        let values = self.concealed.iter().map(|value| value.0.expose_secret());
        let places = values.filter(|value| !value.is_empty()).flat_map(|it| text.match_indices(it));
        found.extend(places.map(|(start, value)| start..start + value.len()));
        credential::merged(found)
    }

    fn inherited(&self, secrets: &mut Secrets) -> Result<BTreeMap<VariableName, Template>, Error> {
        let lift = |(name, value): (&String, _)| {
            let (variable, value) = variable(name, value)?;
            Ok((variable, Template::lift(name, value, &format!("shell:{name}"), secrets)))
        };
        self.inherited.iter().flatten().map(lift).collect()
    }
}

/// Checks that a program can be given this variable.
fn variable<'a>(name: &str, value: &'a Secret) -> Result<(VariableName, &'a str), Error> {
    let variable = name.parse()?;
    let value = value.checked(name)?;
    if value.len() >= VALUE_LIMIT {
        return Err(Error::ValueTooLong { name: variable });
    }
    Ok((variable, value))
}

impl Secret {
    pub(crate) fn checked(&self, place: &str) -> Result<&str, Error> {
        let text = self.0.expose_secret();
        if text.contains('\0') { Err(Error::Nul { place: place.to_owned() }) } else { Ok(text) }
    }
}
