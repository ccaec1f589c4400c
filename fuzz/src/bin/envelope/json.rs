//! A payload alone: as text, taken apart, in canonical form and as a tool's definition.

use ferrule_wire::{Canonical, Json, Object, ToolDefinition, ToolResult};

use crate::model::{self, Members};

pub fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let (json, expected) = (text.parse::<Json>(), serde_json::from_str(text).map(model::one_line));
    assert_eq!(
        json.as_ref().ok().map(Json::as_bytes),
        expected.as_ref().ok().map(String::as_bytes)
    );
    let (Ok(json), Ok(text)) = (json, expected) else { return };

    let object = Object::parse(&json).ok();
    assert_eq!(object.as_ref().map(Members::from), Members::strict(&text));
    if let Some(object) = object {
        assert_eq!(Members::strict(&object.to_json().to_string()), Members::strict(&text));
    }

    let form = Canonical::of(&json).ok();
    assert_eq!(form.as_ref().map(Canonical::to_string), model::canonical(&text, 0));
    if let Some(form) = form {
        let indented: Json = format!("{form:#}").parse().unwrap();
        assert_eq!(Canonical::of(&indented).unwrap().to_string(), form.to_string());
    }

    let result = ToolResult::from(Object::from_iter([("content", json.clone())]));
    let blocks = result.content();
    let texts: Vec<_> = blocks.iter().map(Json::to_string).collect();
    assert_eq!(texts, model::elements(&text).unwrap_or_default());
    assert_eq!(result.with_note("note").content().split_last().unwrap().1, blocks);

    if let Ok(tool) = ToolDefinition::parse(&json) {
        check_tool(&tool, &Members::strict(&text).unwrap());
    }
}

fn check_tool(tool: &ToolDefinition, given: &Members) {
    assert_eq!(Some(tool.name()), given.string("name").as_deref());
    let kept = Members::strict(&tool.json().to_string()).unwrap();
    assert_eq!(
        kept,
        given.without(|key| kept.get(key).is_none() && given.get(key) == Some("null"))
    );
    // A pin is a hash of this form, so the form of the form must be the same.
    let pinned = ToolDefinition::parse(&tool.canonical().parse().unwrap()).unwrap();
    assert_eq!(pinned.canonical(), tool.canonical());
}
