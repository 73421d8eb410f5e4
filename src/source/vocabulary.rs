//! The words that OpenCL C reserves.

use super::types::{Element, Space};

pub const KEYWORDS: [&str; 30] = [
    "break",
    "case",
    "const",
    "continue",
    "default",
    "do",
    "else",
    "enum",
    "extern",
    "for",
    "goto",
    "if",
    "inline",
    "kernel",
    "pipe",
    "read_only",
    "read_write",
    "restrict",
    "return",
    "sizeof",
    "static",
    "struct",
    "switch",
    "typedef",
    "union",
    "vec_step",
    "volatile",
    "while",
    "write_only",
    "attribute__",
];

const OPAQUE_TYPES: [&str; 16] = [
    "size_t",
    "ptrdiff_t",
    "intptr_t",
    "uintptr_t",
    "event_t",
    "sampler_t",
    "queue_t",
    "clk_event_t",
    "ndrange_t",
    "atomic_flag",
    "image1d_t",
    "image1d_array_t",
    "image1d_buffer_t",
    "image2d_t",
    "image2d_array_t",
    "image3d_t",
];

pub fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(&word.trim_start_matches("__")) || Space::of_keyword(word).is_some()
}

pub fn is_type(word: &str) -> bool {
    OPAQUE_TYPES.contains(&word) || Element::named(word).is_some()
}
