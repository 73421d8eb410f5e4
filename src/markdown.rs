//! Markdown as wrapped, styled lines.
