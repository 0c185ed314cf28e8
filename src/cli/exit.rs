//! Exit codes.

/// How a command ended. The numbers are the exit codes.
#[derive(Clone, Copy)]
pub enum Exit {
    Success = 0,
    /// The question was sound, and the answer is no.
    No = 1,
    Error = 2,
}
