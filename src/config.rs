//! The user's configuration file.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use toml_edit::{Document, Item};

use crate::finding::Finding;
use crate::source::file::SourceFile;
use crate::text;

const VERSION: i64 = 1;
const KEYS: [&str; 3] = ["version", "hosts", "lessons"];

#[derive(Debug, Default)]
pub struct Config {
    pub hosts: Vec<String>,
    /// Teachers' folders.
    pub lessons: Vec<PathBuf>,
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
        let list = |key: &str| {
            let wrong_type = |item: &Item| wrong(format!("`{key}` must be a list of names in quotes"), item.span());
            document.get(key).map_or(Ok(Vec::new()), |item| names(item).ok_or_else(|| wrong_type(item)))
        };
        let folder = |name: &String| match (name.strip_prefix("~/"), etcetera::home_dir()) {
            (Some(rest), Ok(home)) => home.join(rest),
            _ => file.folder().join(name),
        };
        Ok(Self { hosts: list("hosts")?, lessons: list("lessons")?.iter().map(folder).collect() })
    }
}
