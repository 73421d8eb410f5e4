//! Steps that share buffers, and reference kernels.
