//! The extension module `jelrs._core`.

mod bindings;
mod kernels;
