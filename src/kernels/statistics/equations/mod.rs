//! Estimates that the user defines by a function of the parameter: estimating equations and
//! maximum likelihood.

mod derivatives;
mod estimating;
mod function;
mod linearization;
mod maximum_likelihood;
mod moments;
mod newton;
mod nuisance;
mod refits;

pub use estimating::EstimatingEquations;
pub use maximum_likelihood::MaximumLikelihood;
