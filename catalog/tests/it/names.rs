use ferrule_catalog::{ConnectorName, Error};

#[test]
fn names_that_fit_in_a_tool_name_are_kept() {
    for name in ["memory", "my-server", "browser_playwright", "7", &"x".repeat(32)] {
        assert_eq!(name.parse::<ConnectorName>().unwrap().as_str(), name);
    }
}

#[test]
fn other_names_are_refused_with_one_that_would_do() {
    let long = "x".repeat(40);
    let cases = [
        ("My Docs", "My-Docs"),
        ("@org/pkg", "org-pkg"),
        ("a__b", "a_b"),
        ("tail_", "tail"),
        ("../up", "up"),
        ("", "connector"),
        ("日本", "connector"),
        (&long, &"x".repeat(32)),
    ];
    for (name, suggestion) in cases {
        let expected = Error::ConnectorName { name: name.into(), suggestion: suggestion.into() };
        assert_eq!(name.parse::<ConnectorName>(), Err(expected));
        assert!(suggestion.parse::<ConnectorName>().is_ok());
    }
}
