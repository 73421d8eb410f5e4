//! Data files in and out, and sources as people save them.
