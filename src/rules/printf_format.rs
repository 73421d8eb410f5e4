//! `printf-format`: a conversion that does not suit its argument. Clang finds these; this mends them.

use super::Code;
use super::compiler::with_clangs_fix;
use crate::finding::Finding;
use crate::source::tree::{Diagnostic, Kind, Node, Shape, Span};
use crate::source::types::Scalar;

/// The byte ranges of a format's conversions, each from after its flags, width and precision.
fn conversions(format: &str) -> Vec<std::ops::Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(percent) = format[at..].find('%') {
        let rest = format[at + percent + 1..].trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #.".contains(c));
        let Some(last) = rest.find(|c: char| "diouxXfFeEgGaAcsp%".contains(c)) else { break };
        at = format.len() - rest.len() + last + 1;
        found.extend((!rest.starts_with('%')).then_some(at - last - 1..at));
    }
    found
}

fn vector_conversion(scalar: Scalar, width: usize, letter: char) -> String {
    let length = ["hh", "h", "hl", "l"][scalar.size().ilog2() as usize];
    let suits = if scalar.is_float() { "fFeEgGaA" } else { "diouxX" };
    let usual = if scalar.is_float() {
        'f'
    } else if scalar.is_signed() {
        'd'
    } else {
        'u'
    };
    format!("v{width}{length}{}", if suits.contains(letter) { letter } else { usual })
}

/// Clang's own proposal for a vector is not valid OpenCL C.
fn mend_vector(code: &Code, at: Span, finding: &Finding) -> Option<Finding> {
    let is_the_call = |node: &&Node| node.kind == Kind::BuiltIn("printf".to_owned()) && node.span.contains(at);
    let call = code
        .tree
        .functions
        .iter()
        .filter(|function| function.span.contains(at))
        .flat_map(|function| function.nodes())
        .find(is_the_call)?;
    let (format, arguments) = call.children.split_first()?;
    let all = conversions(code.tree.text(format.span));
    let is_meant = |&index: &usize| {
        arguments[index].span.contains(at)
            || format.span.contains(at) && all.get(index).is_some_and(|range| at.start < format.span.start + range.end)
    };
    let index = (0..arguments.len()).find(is_meant)?;
    let Shape::Vector(scalar, width) = code.tree.type_of(arguments[index].bare()).shape else { return None };
    let range = all.get(index)?;
    let span = Span { start: format.span.start + range.start, end: format.span.start + range.end, ..format.span };
    let (wrong, right) = (code.tree.text(span), vector_conversion(scalar, width, code.tree.text(span).chars().last()?));
    let message =
        format!("`{}` is a {scalar}{width}, which `%{wrong}` cannot print", code.quote(arguments[index].span));
    let help = format!("Write `%{right}`: a vector's conversion gives both its width and the size of its components.");
    Some(
        Finding { message, help: Some(help), ..finding.clone() }
            .at(code.place(span))
            .fix(format!("write `%{right}`"), [(code.place(span), right)]),
    )
}

/// Without `double` a `float` is passed as it is, and `%f` is right for it; clang still expects a `double`.
pub(super) fn is_about_promotion(diagnostic: &Diagnostic) -> bool {
    let argument = diagnostic.text.strip_prefix("format specifies type 'double' but the argument has type ");
    argument
        .is_some_and(|ty| ["'float'", "'half'", "(aka 'float')", "(aka 'half')"].iter().any(|end| ty.ends_with(end)))
}

pub(super) fn refine(code: &Code, diagnostic: &Diagnostic, finding: Finding) -> Finding {
    match diagnostic.span.and_then(|span| mend_vector(code, span, &finding)) {
        Some(mended) => mended,
        // A precision means something else for an integer, so the argument is what is wrong.
        None if diagnostic.edits.iter().any(|(_, new)| new.contains('.') && new.ends_with(['d', 'u'])) => finding,
        // OpenCL C's printf has no `z`, `t` or `ll`.
        None if diagnostic.edits.iter().any(|(_, new)| new.contains(['z', 't'])) => {
            let edits = diagnostic.edits.iter().map(|(span, new)| (*span, new.replace(['z', 't'], "l"))).collect();
            with_clangs_fix(code, &Diagnostic { edits, ..diagnostic.clone() }, finding)
        }
        None => with_clangs_fix(code, diagnostic, finding),
    }
}
