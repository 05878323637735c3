//! Estimates that the user defines by a function of the parameter: estimating equations and
//! maximum likelihood.

mod derivatives;
mod estimating;
mod function;
mod maximum_likelihood;
mod moments;
mod newton;
mod nuisance;
mod refits;
mod tangent;

pub use estimating::EstimatingEquations;
pub use maximum_likelihood::MaximumLikelihood;
