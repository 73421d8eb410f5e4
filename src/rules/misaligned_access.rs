//! `misaligned-access`: a buffer read through a wider pointer, at an offset that cannot be a multiple of its width.

use super::Code;
use crate::finding::{Finding, Rule};
use crate::source::flow::counted::{Fixed, unconditional};
use crate::source::tree::{Function, Kind, Node, Shape};

/// The values `stride × k + start`, all of which occur for small `k`.
#[derive(Clone, Copy)]
struct Progression {
    stride: i128,
    start: i128,
}

fn progression<'t>(node: &'t Node, fixed: &Fixed<'t>, depth: usize) -> Option<Progression> {
    let node = Some(fixed.resolve(node)).filter(|_| depth < 8)?;
    let of = |operand: &'t Node| progression(operand, fixed, depth + 1);
    let scaled = |p: Progression, by: i128| {
        Some(Progression { stride: p.stride.checked_mul(by)?, start: p.start.checked_mul(by)? })
    };
    match (&node.kind, node.children.as_slice()) {
        _ if node.constant.is_some() => node.constant.map(|start| Progression { stride: 0, start }),
        (Kind::BuiltIn(name), _) if name == "get_global_id" || name == "get_local_id" => {
            Some(Progression { stride: 1, start: 0 })
        }
        (Kind::Cast, [inner]) => of(inner),
        (Kind::Binary("+"), [a, b]) => of(a)
            .zip(of(b))
            .filter(|(a, b)| a.stride == 0 || b.stride == 0)
            .and_then(|(a, b)| Some(Progression { stride: a.stride + b.stride, start: a.start.checked_add(b.start)? })),
        (Kind::Binary("*"), [a, b]) => {
            [(a, b), (b, a)].into_iter().find_map(|(value, factor)| scaled(of(value)?, factor.constant?))
        }
        (Kind::Binary("<<"), [a, b]) => scaled(of(a)?, 1 << b.constant.filter(|bits| (0..32).contains(bits))?),
        _ => None,
    }
}

fn finding<'t>(code: &Code, kernel: &Function, fixed: &Fixed<'t>, access: &'t Node) -> Option<Finding> {
    let cast =
        fixed.resolve(access.children.first().filter(|_| matches!(access.kind, Kind::Dereference | Kind::Index))?);
    let address = fixed.resolve(cast.children.first().filter(|_| cast.kind == Kind::Cast)?);
    let sum = if address.kind == Kind::AddressOf { address.children[0].bare() } else { address };
    let [base, offset] = sum.children.as_slice() else { return None };
    // Only a kernel's own buffers are known to start at a well-aligned address.
    let buffer = base.variable().filter(|&id| {
        matches!(sum.kind, Kind::Binary("+") | Kind::Index)
            && kernel.parameters.contains(&id)
            && fixed.never_changes(id)
    })?;
    let (narrow, wide) =
        (code.tree.pointee(code.tree.variable_type(buffer))?, code.tree.pointee(code.tree.type_of(cast))?);
    let Progression { stride, start } = progression(offset, fixed, 0)?;
    let element = [start, start.checked_add(stride)?].into_iter().find(|at| {
        at.wrapping_mul(narrow.size.into()).checked_rem(wide.alignment.into()).is_some_and(|rest| rest != 0)
    })?;
    let message = format!(
        "a `{}` must start at a multiple of {} bytes, but element {element} of `{}` is at byte {}",
        wide.name,
        wide.alignment,
        code.tree.variables[buffer].name,
        element.wrapping_mul(narrow.size.into())
    );
    let help = match wide.shape {
        Shape::Vector(_, width) => {
            format!("Use vload{width} and vstore{width}, which need only the alignment of one component.")
        }
        _ => "Put the value together from its smaller parts, or align the data.".to_owned(),
    };
    Some(Finding::error(Rule::MisalignedAccess, message).at(code.place(access.span)).help(help))
}

pub(super) fn check(code: &Code) -> Vec<Finding> {
    let mut findings = Vec::new();
    for kernel in code.sound_functions().filter(|function| function.is_kernel) {
        let (fixed, mut certain) = (Fixed::of(kernel), Vec::new());
        kernel.body.iter().for_each(|body| unconditional(body, &mut certain));
        for (access, found) in kernel.nodes().filter_map(|node| Some((node, finding(code, kernel, &fixed, node)?))) {
            // A guard may be a test of the alignment; one that only compares sizes is not.
            let is_certain = certain.iter().any(|node| std::ptr::eq(*node, access));
            let may_be_tested =
                kernel.nodes().any(|node| matches!(node.kind, Kind::Binary("%" | "&" | "==" | "!=" | "")));
            let severity = if is_certain {
                found.severity
            } else if may_be_tested {
                crate::finding::Severity::Note
            } else {
                crate::finding::Severity::Warning
            };
            findings.push(Finding { severity, ..found });
        }
    }
    findings
}
