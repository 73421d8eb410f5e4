//! What the numbers in a report stand for.

use serde::{Deserialize, Serialize};

use crate::finding::Place;
use crate::source::types::Space;

/// What a null or unset pointer points at.
pub const NOTHING: usize = 0;
/// What a pointer points at when its origin could not be followed.
pub const LOST: usize = 1;

/// A buffer or variable that pointers lead into.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Object {
    pub name: String,
    pub space: Space,
    pub bytes: u64,
    pub element_bytes: u64,
    /// Of a fixed array, outermost first.
    pub dimensions: Vec<u64>,
    /// It is a single value, and takes no index.
    pub is_single: bool,
    /// The parameter's position.
    pub argument: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
pub enum Usage {
    #[strum(to_string = "reads")]
    Read,
    #[strum(to_string = "writes")]
    Write,
    #[strum(to_string = "updates")]
    Update,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Padded {
    pub name: String,
    pub bytes: u64,
    pub packed_bytes: u64,
}

/// Ordered as the runtime numbers a race's sites.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Clash {
    Real,
    EqualValues,
    PerhapsOrdered,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Check {
    /// Of a fixed array.
    Index {
        array: String,
    },
    /// With the type that the pointer is taken to point at, if that has padding.
    Bounds {
        padded: Option<Padded>,
    },
    Alignment {
        bytes: u64,
        type_name: String,
    },
    Division,
    Race(Clash),
    Unwritten,
    /// A vote at a branch, with the barriers that hang on it, by position.
    Branch {
        position: usize,
        barriers: Vec<(usize, Option<Place>)>,
    },
    /// Counts the work-items that the vote before it dragged along.
    Dragged,
    /// `is_unaltered`: no check slows it down.
    Loop {
        is_unaltered: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    pub check: Check,
    pub usage: Usage,
    pub place: Option<Place>,
    /// The expression, or the divisor or condition.
    pub text: String,
    /// Whether it fails may hang on a value that an earlier check made up.
    pub depends_on_data: bool,
}

impl Object {
    /// "in[7]", "tile[2][3]" or "total", for a byte offset that may lie outside.
    pub fn element_at(&self, offset: i64) -> String {
        let index = offset.div_euclid(self.element_bytes.max(1) as i64);
        if self.is_single && index == 0 {
            return self.name.clone();
        }
        let (mut rest, mut subscripts) = (index, String::new());
        for &length in self.dimensions.iter().skip(1).rev() {
            subscripts.insert_str(0, &format!("[{}]", rest.rem_euclid(length.max(1) as i64)));
            rest = rest.div_euclid(length.max(1) as i64);
        }
        format!("{}[{rest}]{subscripts}", if self.is_single { format!("(&{})", self.name) } else { self.name.clone() })
    }

    pub fn count(&self) -> u64 {
        self.bytes / self.element_bytes.max(1)
    }
}
