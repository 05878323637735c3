//! Why a kernel gave no answer.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone)]
pub enum Error {
    /// These data have no answer. In a batch this spoils one column only.
    Refused(Box<Refusal>),
    /// A NaN under `nan_policy="raise"`, which spoils the whole call.
    Missing,
    /// The caller has stopped the job, as on Ctrl-C. The Python exception waits with the caller.
    Interrupted,
}

#[derive(Debug, Clone)]
pub struct Refusal {
    pub status: Status,
    pub message: String,
    /// The unit whose deletion caused it.
    pub unit: Option<usize>,
}

/// Why an element has no answer. A result's `status` shows the name in snake case.
#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Asymmetric,
    Collinear,
    Constant,
    Infinite,
    Invalid,
    Missing,
    Negative,
    NoDependence,
    NoExtremes,
    NoFollowUp,
    NoVariation,
    NotConverged,
    NotIdentified,
    NotSmooth,
    NotStationary,
    OutsideHull,
    OutsideRange,
    Overflow,
    Perfect,
    RankExhausted,
    Separated,
    SeparatedTimes,
    Singular,
    Tied,
    TooFewEvents,
    TooFewRows,
    TooFewUnits,
    TooLarge,
    Unbounded,
    Undefined,
    Unsupported,
    ZeroMean,
}

impl Error {
    /// Records that deleting `unit` caused the refusal.
    pub fn without(mut self, unit: usize) -> Self {
        if let Self::Refused(refusal) = &mut self {
            refusal.unit = Some(unit);
        }
        self
    }
}

pub fn refuse<T>(status: Status, message: impl Into<String>) -> Result<T> {
    let (message, unit) = (message.into(), None);
    Err(Error::Refused(Box::new(Refusal { status, message, unit })))
}

/// Separates a refusal, which the caller can record and pass over, from the errors that end a job.
pub fn contain<T>(outcome: Result<T>) -> Result<std::result::Result<T, Refusal>> {
    match outcome {
        Ok(value) => Ok(Ok(value)),
        Err(Error::Refused(refusal)) => Ok(Err(*refusal)),
        Err(fatal) => Err(fatal),
    }
}

pub fn no_weighted_form<T>() -> Result<T> {
    refuse(Status::Unsupported, "the statistic has no weighted form")
}

pub fn too_large<T>() -> Result<T> {
    refuse(Status::Overflow, "the result is too large for a float: rescale the data")
}
