//! Starting a daemon.

use std::io::ErrorKind;
use std::process::Command;

use ferrule_isolation::detach;

use crate::support::stray_descriptor;

fn detached(program: &str, args: &[&str]) -> std::io::Result<String> {
    let mut command = Command::new(program);
    detach(command.args(args));
    Ok(String::from_utf8(command.output()?.stdout).unwrap())
}

#[test]
fn it_leads_its_own_session() {
    let stat = detached("cat", &["/proc/self/stat"]).unwrap();
    let fields: Vec<_> = stat.split(' ').collect();
    let (id, session) = (fields[0], fields[5]);
    assert_eq!(session, id);
}

#[test]
fn it_inherits_only_its_stdio() {
    let _stray = stray_descriptor();
    // The fourth is the listing itself.
    assert_eq!(detached("ls", &["/proc/self/fd"]).unwrap(), "0\n1\n2\n3\n");
}

#[test]
fn a_failure_to_start_is_still_reported() {
    assert_eq!(detached("/no/such/program", &[]).unwrap_err().kind(), ErrorKind::NotFound);
}
