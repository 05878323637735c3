//! The extension module `jelrs._core`.

// First, so that its `vec!` macro is in scope for the bindings.
#[macro_use]
mod kernels;

mod bindings;
