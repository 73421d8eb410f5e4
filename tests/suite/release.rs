//! What an installation needs: configuration, completions and the man page.
