//! Mechanical mends.

use serde::{Deserialize, Serialize};

use super::Place;
use crate::text::byte_of_char;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    /// Reads on from "can": "write `uchar`".
    pub title: String,
    /// New text for each place; a place of length 0 is an insertion.
    pub edits: Vec<(Place, String)>,
}

impl Place {
    pub fn start(self) -> Self {
        Self { length: 0, ..self }
    }
}

/// The text of one file after these fixes. Of edits that overlap, the later is made.
pub fn apply<'a>(fixes: impl IntoIterator<Item = &'a Fix>, file: &str, text: &str) -> String {
    let mut edits: Vec<&(Place, String)> =
        fixes.into_iter().flat_map(|fix| &fix.edits).filter(|(place, _)| place.file == file).collect();
    edits.sort();
    edits.dedup_by(|(a, _), (b, _)| a == b);
    let mut lines: Vec<String> = text.split('\n').map(str::to_owned).collect();
    let mut limit = (usize::MAX, 0);
    for (place, new) in edits.into_iter().rev() {
        if let Some(line) = lines.get_mut(place.line - 1).filter(|_| (place.line, place.column + place.length) <= limit)
        {
            line.replace_range(
                byte_of_char(line, place.column - 1)..byte_of_char(line, place.column - 1 + place.length),
                new,
            );
            limit = (place.line, place.column);
        }
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_land_by_character_and_only_once() {
        let edit = |column, length, text: &str| (Place { file: "a".into(), line: 2, column, length }, text.to_owned());
        let fix =
            Fix { title: String::new(), edits: vec![edit(3, 4, "uchar"), edit(1, 0, "/**/"), edit(3, 4, "uchar")] };
        assert_eq!(apply([&fix], "a", "bool\né bool b;"), "bool\n/**/é uchar b;");
    }
}
