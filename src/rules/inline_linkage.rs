//! `inline-linkage`: in C99 a bare `inline` function has no definition to call when it is not inlined.

use super::Code;
use crate::finding::{Finding, Rule};
use crate::source::lexer;
use crate::source::tree::{Function, Span};

fn finding(code: &Code, function: &Function) -> Finding {
    let message = format!(
        "`{}` is `inline` but not `static`, so it fails to link wherever a compiler chooses not to inline it",
        function.name
    );
    // With a prototype before it, both would need the word.
    let before = code.tree.files[function.span.file].text.get(..function.span.start).unwrap_or_default();
    let is_first_mention =
        !before.contains(&function.name) || !lexer::tokens(before).any(|token| token.text == function.name);
    let start = code
        .place(Span { end: function.span.start, ..function.span })
        .map(|place| place.start())
        .filter(|_| is_first_mention);
    Finding::warning(Rule::InlineLinkage, message)
        .at(code.place(function.name_span))
        .help("Write `static inline`. Apple's and AMD's drivers follow C99 here, most often under -cl-opt-disable.")
        .fix("write `static inline`", [(start, "static ".to_owned())])
}

pub(super) fn check(code: &Code) -> Vec<Finding> {
    let called = code
        .parsed
        .graph
        .reached_from(code.tree.kernels().map(|(id, _)| id))
        .into_iter()
        .map(|id| &code.tree.functions[id]);
    let bare = called.filter(|function| {
        function.is_bare_inline
            && function.body.is_some()
            && !function.is_kernel
            && !function.has_attribute("always_inline")
    });
    bare.take(crate::limits::FINDINGS_PER_LOG).map(|function| finding(code, function)).collect()
}
