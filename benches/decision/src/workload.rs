//! Who may call what, and who calls what. Both contestants are built from this.

/// The connector's tools. Cedar has one policy for each.
pub(crate) const TOOLS: [&str; 10] = [
    "get_issue",
    "list_issues",
    "create_issue",
    "add_issue_comment",
    "get_pull_request",
    "create_pull_request",
    "merge_pull_request",
    "get_file_contents",
    "search_code",
    "push_files",
];

/// Too many for a branch predictor to learn.
const CALLS: usize = 1 << 16;

/// One request, by the numbers of its agent and its tool.
#[derive(Clone, Copy)]
pub(crate) struct Call {
    pub(crate) agent: usize,
    pub(crate) tool: usize,
}

pub(crate) fn agent_name(agent: usize) -> String {
    format!("agent-{agent:05}")
}

/// The seven tools that an agent is granted, with their numbers.
pub(crate) fn tools_of(agent: usize) -> impl Iterator<Item = (usize, &'static str)> {
    TOOLS.into_iter().enumerate().cycle().skip(agent % TOOLS.len()).take(7)
}

/// Calls of any tool, in a fixed random order, by `callers` that are spread over all `agents`.
pub(crate) fn calls(agents: usize, callers: usize) -> Vec<Call> {
    let mut random = fastrand::Rng::with_seed(7);
    let callers = random.choose_multiple(0..agents, callers);
    let call =
        |_| Some(Call { agent: *random.choice(&callers)?, tool: random.usize(..TOOLS.len()) });
    (0..CALLS).filter_map(call).collect()
}
