//! The JSON Schema of configs and game modes, for editors.

use clap::{Arg, ArgAction, Args, Command};
use serde_json::{Value, json};

use crate::GameSpec;

/// It takes a file of either kind.
pub(crate) fn schema() -> Value {
    let command = GameSpec::augment_args(Command::new("config"));
    let mut keys = json!({ "$schema": {}, "version": { "const": 1 } });
    for option in command.get_arguments() {
        let mut key = values_of(option);
        key["description"] = json!(option.get_help().map(ToString::to_string));
        keys[option.get_id().as_str()] = key;
    }
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A config or a game mode for netsiege",
        "anyOf": [{ "$ref": "#/definitions/config" }, { "$ref": "#/definitions/game_mode" }],
        "definitions": {
            "config": { "type": "object", "additionalProperties": false, "properties": keys },
            "game_mode": crate::game::describe::schema(),
        },
    })
}

fn values_of(option: &Arg) -> Value {
    let one_or_many = |one: Value| json!({ "anyOf": [one, { "type": "array", "items": one }] });
    let held = ["stored", "digest"].map(|key| json!({ "type": "object", "required": [key] }));
    let source = json!({ "anyOf": [{ "type": ["string", "null"] }, held[0], held[1]] });
    let word = json!({ "type": ["string", "integer", "null"] });
    let choices: Vec<_> =
        option.get_possible_values().iter().map(|it| json!(it.get_name())).collect();
    match option.get_id().as_str() {
        _ if matches!(option.get_action(), ArgAction::SetTrue) => json!({ "type": "boolean" }),
        _ if !choices.is_empty() => json!({ "enum": choices }),
        "network" => one_or_many(source),
        "red" | "blue" => source,
        "own_rules" => {
            json!({ "anyOf": [{ "type": ["string", "null"] }, { "type": "object", "required": ["text"] }] })
        }
        "game_mode" => json!({ "anyOf": [word, { "$ref": "#/definitions/game_mode" }] }),
        "rules" => json!({ "enum": ["yt2", "yt1", "corrected"] }),
        "overrides" => json!({ "type": "object" }),
        "reward" => json!({ "type": "object", "additionalProperties": { "type": "number" } }),
        "actions_per_step" => json!({ "type": ["integer", "null"], "minimum": 1 }),
        "seed" => json!({ "type": ["integer", "null"], "minimum": 0 }),
        "entry" | "high_value" | "columns" | "inside" => one_or_many(word),
        _ => word,
    }
}

#[cfg(test)]
mod tests {
    /// With `NETSIEGE_RENEW` set, this writes the file and so passes.
    #[test]
    fn the_generated_schema_is_todays() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/game-mode.schema.json");
        let text = format!("{:#}\n", super::schema());
        if std::env::var_os("NETSIEGE_RENEW").is_some() {
            std::fs::write(path, &text).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == text, "run scripts/generate");
    }
}
