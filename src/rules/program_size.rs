//! `program-size`: GPU compilers inline every call, so nested calls and unrolled loops multiply.

use super::Code;
use crate::finding::{Finding, Rule};
use crate::source::flow::counted::counted;
use crate::source::tree::{FunctionId, Kind, Node, Span};
use crate::text;

/// In operations. A kernel that is merely long passes only the first.
const LARGE: f64 = 200_000.0;
const GROWTH: f64 = 100.0;

#[derive(Clone, Default)]
struct Size {
    written: f64,
    inlined: f64,
    /// Each call, and how many copies of it unrolling makes.
    calls: Vec<(FunctionId, f64, Span)>,
    /// The loop that is copied most, with its copies.
    widest_loop: Option<(f64, Span)>,
}

fn measure(node: &Node, mut copies: f64, size: &mut Size) {
    match node.kind {
        _ if node.constant.is_some() => return,
        Kind::Unrolled(count) => {
            let trips = node.children.first().and_then(counted).map(|counted| counted.trips);
            copies *= [count, trips].into_iter().flatten().min().unwrap_or(1).max(1) as f64;
            if size.widest_loop.is_none_or(|(most, _)| copies > most) {
                size.widest_loop = node.children.first().map(|inner| (copies, inner.span));
            }
        }
        Kind::Call(callee) => size.calls.push((callee, copies, node.span)),
        _ => {}
    }
    if matches!(
        node.kind,
        Kind::Call(_)
            | Kind::BuiltIn(_)
            | Kind::Binary(_)
            | Kind::Unary(_)
            | Kind::Assign(_)
            | Kind::Index
            | Kind::Conditional
            | Kind::If
    ) {
        (size.written, size.inlined) = (size.written + 1.0, size.inlined + copies);
    }
    node.children.iter().for_each(|child| measure(child, copies, size));
}

fn rounded(count: f64) -> String {
    if count < 1e7 { format!("{count:.0}") } else { format!("{count:.1e}") }
}

fn sizes(code: &Code) -> Vec<Size> {
    let mut sizes = vec![Size::default(); code.tree.functions.len()];
    for &id in &code.parsed.graph.order {
        let mut size = Size::default();
        code.tree.functions[id].body.iter().for_each(|body| measure(body, 1.0, &mut size));
        size.calls.retain(|(callee, ..)| !code.tree.functions[*callee].has_attribute("noinline"));
        size.inlined += size.calls.iter().map(|(callee, copies, _)| copies * sizes[*callee].inlined).sum::<f64>();
        sizes[id] = size;
    }
    sizes
}

fn finding(code: &Code, kernel: FunctionId, sizes: &[Size]) -> Option<Finding> {
    let inlined = Some(sizes[kernel].inlined).filter(|&inlined| inlined >= LARGE)?;
    let written: f64 = code.parsed.graph.reached_from([kernel]).into_iter().map(|id| sizes[id].written).sum();
    if inlined < GROWTH * written {
        return None;
    }
    let heaviest = |id: FunctionId| {
        let weight = |call: &&(FunctionId, f64, Span)| call.1 * sizes[call.0].inlined;
        let (callee, _, span) = sizes[id].calls.iter().rev().max_by(|a, b| weight(a).total_cmp(&weight(b)))?;
        let copies: f64 = sizes[id].calls.iter().filter(|call| call.0 == *callee).map(|call| call.1).sum();
        Some((*callee, copies, *span)).filter(|_| sizes[*callee].inlined <= sizes[id].inlined && *callee != id)
    };
    let chain: Vec<_> =
        std::iter::successors(heaviest(kernel), |(callee, ..)| heaviest(*callee)).take(sizes.len()).collect();
    let name = |id: FunctionId| &code.tree.functions[id].name;
    let steps = chain
        .iter()
        .map(|(callee, copies, _)| format!(" → {} × {}", rounded(*copies), name(*callee)))
        .collect::<String>();
    let message = format!(
        "`{}` grows from {} to about {} operations once inlined and unrolled",
        name(kernel),
        rounded(written),
        rounded(inlined)
    );
    let unrolled = std::iter::once(kernel)
        .chain(chain.iter().map(|call| call.0))
        .filter_map(|id| sizes[id].widest_loop)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let span = chain.first().map(|call| call.2).or(unrolled.map(|(_, span)| span))?;
    let mut finding = Finding::warning(Rule::ProgramSize, message)
        .at(code.place(span))
        .help("A GPU's compiler may take minutes over that, or run out of memory.");
    if !chain.is_empty() {
        finding = finding.help(format!("Most comes from {}{}.", name(kernel), text::shortened(&steps, 240)));
        finding =
            finding.help("Put repeated calls in a loop, or mark a function in the middle `__attribute__((noinline))`.");
    }
    Some(match unrolled {
        Some((copies, at)) => finding
            .related(code.place(at).filter(|_| at != span), "unrolled here")
            .help(format!("Unrolling makes {} copies of a loop's body; unroll less.", rounded(copies))),
        None => finding,
    })
}

pub(super) fn check(code: &Code) -> Vec<Finding> {
    let sizes = sizes(code);
    code.tree.kernels().filter_map(|(id, _)| finding(code, id, &sizes)).collect()
}
