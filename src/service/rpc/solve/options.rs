//! Reads `SolveOptions` as a question for the solver.

use crate::{
    engine::{Algorithm, Detail, Question},
    error::Error,
    limits::{self, at_most},
    proto::{self, SolveOptions},
    service::wire::AnswerFormat,
};

/// The ladders to list when a request does not say how many.
const DEFAULT_MAX_LADDERS: u32 = 100;

pub fn question(options: &SolveOptions, format: AnswerFormat) -> Result<Question, Error> {
    let mut detail = match known("options.detail", options.detail)? {
        proto::Detail::Length => Detail::Length,
        proto::Detail::Unspecified | proto::Detail::Ladder if options.prefer_common => {
            Detail::CommonLadder
        }
        proto::Detail::Unspecified | proto::Detail::Ladder => Detail::FirstLadder,
        _ if format != AnswerFormat::Messages => {
            let problem = "begins and ends get only DETAIL_LENGTH or DETAIL_LADDER; \
                           send queries to Solve or SolveStream";
            return Err(Error::BadOption { field: "options.detail", problem: problem.to_owned() });
        }
        proto::Detail::Count => Detail::Count,
        proto::Detail::AllLadders => {
            Detail::AllLadders { max: max_ladders("options.max_ladders", options.max_ladders)? }
        }
    };
    let algorithm = match known("options.algorithm", options.algorithm)? {
        proto::Algorithm::Unspecified => Algorithm::Fastest,
        proto::Algorithm::BidirectionalBfs => Algorithm::Bidirectional,
        proto::Algorithm::PatternBfs => Algorithm::Pattern,
        proto::Algorithm::AlphabetBfs => Algorithm::Alphabet,
        proto::Algorithm::DepthFirst => Algorithm::DepthFirst,
    };
    if algorithm == Algorithm::DepthFirst && !matches!(detail, Detail::Length | Detail::FirstLadder)
    {
        let problem = "depth-first search does not find shortest ladders, so it cannot serve \
                       DETAIL_COUNT, DETAIL_ALL_LADDERS or prefer_common";
        return Err(Error::BadOption { field: "options.algorithm", problem: problem.to_owned() });
    }
    if options.allow_longer {
        if (detail, algorithm) != (Detail::CommonLadder, Algorithm::Fastest) {
            let problem = match detail {
                Detail::FirstLadder => "set prefer_common too",
                Detail::CommonLadder => "it cannot be used with an algorithm",
                _ => "it needs DETAIL_LADDER, with prefer_common",
            }
            .to_owned();
            return Err(Error::BadOption { field: "options.allow_longer", problem });
        }
        detail = Detail::CommonestOfAnyLength;
    }
    Ok(Question { detail, algorithm })
}

/// Checks how many ladders a field asks for, and fills in the default.
pub fn max_ladders(field: &'static str, asked: u32) -> Result<u32, Error> {
    at_most(limits::RESULTS, field, asked as usize)?;
    Ok(if asked == 0 { DEFAULT_MAX_LADDERS } else { asked })
}

fn known<E: TryFrom<i32>>(field: &'static str, value: i32) -> Result<E, Error> {
    let problem = || format!("{value} is not a value that this server knows");
    E::try_from(value).map_err(|_| Error::BadOption { field, problem: problem() })
}
