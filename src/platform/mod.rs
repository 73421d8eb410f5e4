//! All that differs between operating systems. The rest of cltui asks here.

pub mod files;
