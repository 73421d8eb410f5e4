//! `out-of-bounds`: a counted loop that runs past a fixed array. Clang finds constant indices itself.

use super::Code;
use crate::finding::{Finding, Rule};
use crate::source::flow::counted::{Counted, counted, unconditional};
use crate::source::tree::{Kind, Node, Shape};

/// The constant that an index adds to the counter.
fn shift(index: &Node, counted: &Counted) -> Option<i128> {
    let is_counter = |node: &Node| node.variable() == Some(counted.counter);
    match (&index.bare().kind, index.bare().children.as_slice()) {
        (Kind::Binary("+"), [a, b]) => {
            [(a, b), (b, a)].into_iter().find(|(counter, _)| is_counter(counter))?.1.constant
        }
        (Kind::Binary("-"), [a, b]) if is_counter(a) => b.constant.map(|constant| -constant),
        _ => is_counter(index).then_some(0),
    }
}

fn finding(code: &Code, access: &Node, counted: &Counted) -> Option<Finding> {
    let [array, index] = access.children.as_slice() else { return None };
    let Shape::Array(_, Some(length)) = code.tree.type_of(array.bare()).shape else { return None };
    // A last member of one element is the old way to write a flexible array.
    let is_flexible = length <= 1 && array.bare().kind == Kind::Member;
    let shift = shift(index, counted).filter(|_| access.kind == Kind::Index && !is_flexible)?;
    let value =
        [counted.first, counted.last].into_iter().find(|value| !(0..i128::from(length)).contains(&(value + shift)))?;
    let (counter, name) = (&code.tree.variables[counted.counter].name, code.quote(array));
    let message = format!(
        "when `{counter}` is {value}, this is {name}[{}], but `{name}` has {}",
        value + shift,
        crate::text::counted(length, "element")
    );
    Some(Finding::error(Rule::OutOfBounds, message).at(code.place(access.span)).help(format!(
        "Its indices run from 0 to {}. Change the loop's bounds, or the array's size.",
        length.saturating_sub(1)
    )))
}

fn in_loop(code: &Code, node: &Node) -> Option<Vec<Finding>> {
    let (counted, body) = (counted(node)?, node.children.last()?);
    let leaves_early = body.walk().any(|part| part.is_jump() && part.kind != Kind::Continue);
    let mut certain = Vec::new();
    unconditional(body, &mut certain);
    let address_only: Vec<_> =
        certain.iter().filter(|part| part.kind == Kind::AddressOf).map(|part| part.children[0].bare().span).collect();
    let accesses = certain.into_iter().filter(|access| !leaves_early && !address_only.contains(&access.span));
    Some(accesses.filter_map(|access| finding(code, access, &counted)).collect())
}

pub(super) fn check(code: &Code) -> Vec<Finding> {
    code.sound_functions()
        .flat_map(|function| function.nodes())
        .filter_map(|node| in_loop(code, node))
        .flatten()
        .collect()
}
