//! How a command fails, and with which exit status.

use std::io;
use std::process::ExitCode;

use ferrule_gateway::{ClientError, Fault};

use crate::ui;

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

#[derive(Debug)]
pub(crate) enum Error {
    /// It failed or was denied.
    Failed(Fault),
    /// It failed or was denied, and has said so already.
    Reported,
    /// The daemon stopped under it.
    DaemonGone,
    /// It was used wrongly.
    Usage(Fault),
    /// Whoever read its output has had enough.
    OutputClosed,
}

impl Error {
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::Usage(Fault::new(message))
    }

    /// For `map_err`: says what was being done.
    pub(crate) fn doing(what: impl std::fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |error| Fault::new(format!("cannot {what}: {error}")).into()
    }

    pub(crate) fn report(self) -> ExitCode {
        let (fault, status) = match self {
            Self::Failed(fault) => (fault, 1),
            Self::DaemonGone => {
                let fault = Fault::new(
                    "the daemon has stopped; what was under way may or may not have taken effect",
                );
                (fault.fix("check `ferrule audit`; a crash loses the record of a call's first half second"), 1)
            }
            Self::Usage(fault) => (fault, 2),
            Self::Reported => return ExitCode::FAILURE,
            Self::OutputClosed => return ExitCode::SUCCESS,
        };
        ui::note(&format!("error: {}", fault.message));
        fault.fix.inspect(|fix| ui::note(&format!("  fix: {fix}")));
        ExitCode::from(status)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}

impl From<ClientError> for Error {
    fn from(error: ClientError) -> Self {
        match error {
            ClientError::Fault(fault) => Self::Failed(fault),
            ClientError::Gone => Self::DaemonGone,
            other => Fault::new(other.to_string())
                .fix("daemon.log in the state folder may say why")
                .into(),
        }
    }
}
