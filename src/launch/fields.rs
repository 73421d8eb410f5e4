//! A struct's numbers, gathered under the names of its fields.

use std::ops::Range;

use crate::source::types::{Element, Lane};

/// A scalar, or a vector or array of like scalars.
#[derive(Debug, PartialEq)]
pub struct Field<'a> {
    /// With those of the structs that it is in: `inner.mass`.
    pub name: &'a str,
    pub lanes: Range<usize>,
}

/// "pos.x"; empty for a scalar.
pub fn lane_name(lane: &Lane) -> &str {
    lane.label.trim_start_matches('.')
}

fn field_name(lane: &Lane) -> &str {
    let is_component = |last: &str| matches!(last.as_bytes(), [b'w'..=b'z'] | [b's', b'0'..=b'9' | b'a'..=b'f']);
    let mut name = lane_name(lane);
    name = name.rsplit_once('.').filter(|(_, last)| is_component(last)).map_or(name, |(vector, _)| vector);
    while let Some((array, _)) = name.rsplit_once('[').filter(|(array, _)| name.ends_with(']') && !array.is_empty()) {
        name = array;
    }
    name
}

/// None for a scalar or a vector.
pub fn fields(element: &Element) -> Vec<Field<'_>> {
    if element.lanes.iter().any(|lane| lane.label.is_empty()) || Element::named(&element.name).is_some() {
        return Vec::new();
    }
    let mut fields: Vec<Field> = Vec::new();
    for group in element.lanes.chunk_by(|a, b| field_name(a) == field_name(b)) {
        let start = fields.last().map_or(0, |field| field.lanes.end);
        match group.len() > 1 && group.iter().all(|lane| lane.scalar == group[0].scalar) {
            true => fields.push(Field { name: field_name(&group[0]), lanes: start..start + group.len() }),
            false => fields
                .extend(group.iter().zip(start..).map(|(lane, at)| Field { name: lane_name(lane), lanes: at..at + 1 })),
        }
    }
    fields
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::types::Scalar;

    #[test]
    fn vectors_and_arrays_are_one_field_each() {
        let labels = [".x", ".pos.x", ".pos.y", ".m[0][0]", ".m[1][0]", ".in.mass", ".in.x"];
        let lanes = labels.map(|label| Lane { scalar: Scalar::Float, offset: 0, label: label.to_owned() }).to_vec();
        let element = Element { name: "Body".to_owned(), size: 4, lanes };
        let found: Vec<_> = fields(&element).into_iter().map(|field| (field.name, field.lanes)).collect();
        assert_eq!(found, [("x", 0..1), ("pos", 1..3), ("m", 3..5), ("in.mass", 5..6), ("in.x", 6..7)]);
        assert_eq!(fields(&Element::named("float4").unwrap()), []);
    }
}
