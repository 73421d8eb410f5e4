//! The snapshot format, which is the JSON of `cltui devices`.

use serde_json::{Map, Value as Json, json};

use super::{Device, Platform, Properties};

fn properties_json(properties: &Properties) -> Json {
    let entries = properties.0.iter().map(|(name, value)| (name.clone(), value.to_json()));
    Json::Object(entries.collect())
}

/// The `devices` and `platforms` members of a snapshot.
pub fn to_json(platforms: &[Platform]) -> Map<String, Json> {
    let device = |device: &Device| {
        json!({
            "id": device.id.to_string(),
            "name": device.name(),
            "platform": device.platform,
            "properties": properties_json(&device.properties),
        })
    };
    let platform = |platform: &Platform| {
        let ids: Vec<String> = platform.devices.iter().map(|device| device.id.to_string()).collect();
        json!({ "name": platform.name(), "devices": ids, "properties": properties_json(&platform.properties) })
    };
    Map::from_iter([
        ("devices".to_owned(), platforms.iter().flat_map(|p| &p.devices).map(device).collect()),
        ("platforms".to_owned(), platforms.iter().map(platform).collect()),
    ])
}
