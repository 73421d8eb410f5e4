//! The user's configuration file.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use toml_edit::{Document, Item};

use crate::finding::Finding;
use crate::source::file::SourceFile;
use crate::text;

const VERSION: i64 = 1;
const KEYS: [&str; 2] = ["version", "hosts"];

#[derive(Debug, Default)]
pub struct Config {
    pub hosts: Vec<String>,
}

fn path() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("cltui/config.toml"))
}

impl Config {
    /// No file is no fault.
    pub fn load() -> Result<Self, Finding> {
        path().filter(|path| path.exists()).map_or(Ok(Self::default()), |path| Self::parse(&SourceFile::read(&path)?))
    }

    fn parse(file: &SourceFile) -> Result<Self, Finding> {
        let wrong = |why: String, span: Option<std::ops::Range<usize>>| {
            Finding::bad_input(format!("in the configuration, {why}")).at(span.map(|span| file.place(span)))
        };
        let document = Document::parse(&*file.text).map_err(|error| wrong(error.message().to_owned(), error.span()))?;
        if let Some(version) = document
            .get("version")
            .filter(|version| !version.as_integer().is_some_and(|version| (1..=VERSION).contains(&version)))
        {
            return Err(wrong(
                format!("`version` is not one that this cltui reads, which is up to {VERSION}"),
                version.span(),
            ));
        }
        if let Some((key, item)) = document.iter().find(|(key, _)| !KEYS.contains(key)) {
            return Err(
                wrong(format!("there is no key `{key}`"), item.span()).help(text::suggestion(key, &KEYS, "keys"))
            );
        }
        let names = |item: &Item| {
            item.as_array()?.iter().map(|name| Some(name.as_str()?.to_owned())).collect::<Option<Vec<_>>>()
        };
        let hosts = document.get("hosts").map(|hosts| {
            names(hosts).ok_or_else(|| wrong("`hosts` must be a list of names in quotes".to_owned(), hosts.span()))
        });
        Ok(Self { hosts: hosts.transpose()?.unwrap_or_default() })
    }
}
