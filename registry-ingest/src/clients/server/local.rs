//! A server that is a program.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use ferrule_catalog::{Definition, Draft, Sandbox, VariableName};
use serde::Serialize;

use super::values::{Reader, Values};
use super::{bridge, env_file};
use crate::clients::fields::Fields;
use crate::clients::words::{Words, command_fields};
use crate::clients::{Listed, Problem};

#[derive(Serialize)]
pub(super) struct Local {
    pub(super) program: String,
    pub(super) args: Vec<String>,
    pub(super) env: BTreeMap<String, String>,
    /// Where it starts, if not in its own home.
    pub(super) folder: Option<PathBuf>,
    pub(super) sandbox: Sandbox,
    pub(super) stateless: bool,
}

impl Local {
    pub(super) fn read(listed: &Listed<'_>, values: &mut Values<'_>) -> Result<Self, Problem> {
        let fields = command_fields(listed.fields());
        let command = Words::of(listed.fields(), |line| {
            let base = listed.folder().unwrap_or(Path::new("/"));
            line.starts_with(['/', '~', '.', '$', '{'])
                && values.fill(line).is_ok_and(|path| base.join(values.with_home(path)).is_file())
        })?;
        let env = variables(fields, &command, values)?;
        let reader = if command.is_script() {
            Reader::Shell(&env)
        } else if bridge::arguments(&command.words).is_some() {
            Reader::Bridge(&env)
        } else {
            Reader::Nobody
        };
        let fill = |word: &String| values.fill_for(reader, word).map(|it| values.with_home(it));
        let words = command.words.iter().map(fill).collect::<Result<Vec<_>, _>>()?;
        let (program, args) = words.split_first().ok_or(Problem::NothingToRun)?;

        let is_relative = words.iter().chain(env.values()).any(|word| values.is_relative(word));
        let folder = match fields.text(&["cwd"])? {
            Some(folder) => Some(values.fill(folder).and_then(|it| values.path(it))?),
            None if is_relative => Some(values.project()?.to_owned()),
            None => listed.folder().map(Path::to_owned),
        };
        if let Some(path) = folder.clone().filter(|folder| !folder.is_dir()) {
            return Err(Problem::File { path, cause: io::ErrorKind::NotADirectory.into() });
        }
        let (program, args) = (program.clone(), args.to_vec());
        Ok(Self { program, args, env, folder, sandbox: Sandbox::default(), stateless: false })
    }

    pub(super) fn words(&self) -> Vec<String> {
        [&self.program].into_iter().chain(&self.args).cloned().collect()
    }

    pub(super) fn draft<'a>(
        &self,
        name: &str,
        shell: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Draft {
        let draft = Definition::command(name, &self.program, &self.args)
            .added_from(shell, self.folder.as_deref())
            .sandbox(self.sandbox.clone());
        let draft = if self.stateless { draft.stateless() } else { draft };
        self.env.iter().fold(draft, |draft, (name, value)| draft.env(name, value))
    }
}

/// From each place where an entry can set them. A later one has the last word.
fn variables(
    fields: Fields<'_>,
    command: &Words,
    values: &mut Values<'_>,
) -> Result<BTreeMap<String, String>, Problem> {
    let mut env = BTreeMap::new();
    let passed = fields.inner(&["env_vars"]).0.as_array().into_iter().flatten();
    for name in passed.filter_map(|it| it.get("name").unwrap_or(it).as_str()) {
        // A `NAME=value` here must not reach a report.
        name.parse::<VariableName>()?;
        env.insert(name.to_owned(), values.variable(name)?);
    }
    if let Some(path) = fields.text(&["envFile"])? {
        let path = values.fill(path).and_then(|path| values.path(path))?;
        env.extend(env_file::assignments(&values.read(path)?));
    }
    let in_front = command.variables.iter().map(|(name, value)| (&**name, &**value));
    for (name, value) in fields.pairs(&["env", "environment"])?.into_iter().chain(in_front) {
        env.insert(name.to_owned(), values.fill(value).map(|value| values.with_home(value))?);
    }
    Ok(env)
}
