//! `Explore`, `CheckLadder`, `GeneratePuzzles` and `AnalyzeWordList`.

use std::sync::Arc;

use prost::Message;
use tonic::Status;

use super::{
    Service, WORDS_A_RESPONSE,
    call::{Buffer, Call},
    outbox::Responses,
    resolve_filter,
    workers::Tools,
};
use crate::{
    catalog::List,
    error::{Error, excerpt},
    limits::{LIMITS, at_most},
    pace::Pace,
    proto,
    puzzle::{self, Brief, Generator, Verdict},
    search::{Algorithm, Filter, Searcher, Word},
    word::WordId,
};

impl Service {
    pub async fn explore_word(
        &self,
        request: proto::ExploreRequest,
        call: Arc<Call>,
    ) -> Result<Responses<proto::ExploreResponse>, Error> {
        call.hold(Buffer::Decoded, request.encoded_len())?;
        let list = self.catalog.get(&request.word_list).await?;
        let word =
            find(&list, "word", &request.word, &mut String::new())?.text(&list.index).to_owned();
        let filter = resolve_filter(&list, request.filter, &self.workers).await?;
        let max_length =
            if request.max_ladder_length == 0 { u32::MAX } else { request.max_ladder_length };

        let (searched, from) = (list.clone(), word.clone());
        let mut search = self.workers.spawn(|mut pace| async move {
            let index = &searched.index;
            let from =
                index.lexicon.find(from.as_bytes()).map_or(Word::Unlisted(&from), Word::Listed);
            puzzle::explore(
                index,
                from,
                max_length,
                &filter,
                &mut Tools::borrow().scratch,
                &mut pace,
            )
            .await
        });
        let found = search.join().await?;
        call.hold(Buffer::Answers, size_of_val(&*found))?;

        Ok(Responses::produced_by(call, |outbox| async move {
            let response = |ladder_length, words| proto::ExploreResponse {
                ladder_length,
                words,
                version: list.version.to_string(),
            };
            outbox.send(response(1, vec![word])).await;
            for part in
                found.chunk_by(|a, b| a.0 == b.0).flat_map(|level| level.chunks(WORDS_A_RESPONSE))
            {
                outbox.send(response(part[0].0, spell(&list, part.iter().map(|(_, id)| id)))).await;
            }
            Ok::<_, Status>(())
        }))
    }

    pub async fn check(
        &self,
        mut request: proto::CheckLadderRequest,
        call: &Call,
    ) -> Result<proto::CheckLadderResponse, Error> {
        call.hold(Buffer::Decoded, request.encoded_len())?;
        let list = self.catalog.get(&request.word_list).await?;
        let filter = resolve_filter(&list, request.filter.take(), &self.workers).await?;
        let work = Arc::new((list, filter, request));
        sendable(self.workers.run(|pace| check(work.clone(), pace)).await??)
    }

    pub async fn generate(
        &self,
        request: proto::GeneratePuzzlesRequest,
        call: &Call,
    ) -> Result<proto::GeneratePuzzlesResponse, Error> {
        call.hold(Buffer::Decoded, request.encoded_len())?;
        let list = self.catalog.get(&request.word_list).await?;
        if request.ladder_length < 2 {
            let problem =
                format!("{} is too short; a puzzle has 2 words or more", request.ladder_length);
            return Err(Error::BadOption { field: "ladder_length", problem });
        }
        at_most(LIMITS.results, "count", request.count as usize)?;
        let brief = Brief {
            ladder_length: request.ladder_length,
            letters: letters(request.letters),
            count: request.count.max(1) as usize,
            seed: request.seed,
            end: (!request.end.is_empty()).then(|| find_end(&list, &request.end)).transpose()?,
            max_solution_rarity: request.max_solution_rarity,
        };
        let filter = resolve_filter(&list, request.filter, &self.workers).await?;
        sendable(self.workers.spawn(|pace| generate(list, filter, brief, pace)).join().await??)
    }

    pub async fn analyze(
        &self,
        request: proto::AnalyzeWordListRequest,
    ) -> Result<proto::AnalyzeWordListResponse, Error> {
        let list = self.catalog.get(&request.word_list).await?;
        let mut task = self.workers.spawn(|mut pace| async move {
            let (letters, mut tools) = (letters(request.letters), Tools::borrow());
            let analysis = puzzle::analyze(
                &list.index,
                letters,
                request.find_longest,
                &mut tools.scratch,
                &mut pace,
            )
            .await;
            proto::AnalyzeWordListResponse {
                word_count: analysis.words,
                edge_count: analysis.edges,
                component_count: analysis.components,
                isolated_count: analysis.isolated,
                largest_component_size: analysis.largest_component,
                longest_ladder: spell(&list, &analysis.longest_ladder),
                version: list.version.to_string(),
            }
        });
        sendable(task.join().await?)
    }
}

async fn check(
    work: Arc<(Arc<List>, Filter, proto::CheckLadderRequest)>,
    mut pace: Pace,
) -> Result<proto::CheckLadderResponse, Error> {
    let (list, filter, request) = &*work;
    let no_begin = || Error::BadOption {
        field: "words",
        problem: "there are none; the first must be the puzzle's begin".to_owned(),
    };
    let (begin, played) = request.words.split_first().ok_or_else(no_begin)?;
    pace.spend(8 * (begin.len() + request.end.len())).await;
    let (distances, mut tools) = (list.distances(), Tools::borrow());
    let Tools { scratch, begin: buffer, .. } = &mut *tools;
    let ends = (find(list, "words[0]", begin, buffer)?, find_end(list, &request.end)?);
    let searcher =
        Searcher { index: &list.index, distances: &distances, algorithm: Algorithm::Fastest };
    let judgement = puzzle::check(searcher, ends, played, filter, scratch, &mut pace).await;
    let verdict = match judgement.verdict {
        Verdict::Complete => proto::Verdict::Complete,
        Verdict::Unfinished => proto::Verdict::Unfinished,
        Verdict::NotInList => proto::Verdict::NotInList,
        Verdict::FilteredOut => proto::Verdict::FilteredOut,
        Verdict::IllegalMove => proto::Verdict::IllegalMove,
    };
    Ok(proto::CheckLadderResponse {
        verdict: verdict.into(),
        legal_count: judgement.legal_count,
        shortest_length: judgement.shortest_length,
        remaining_length: judgement.remaining_length,
        hints: spell(list, &judgement.hints),
        version: list.version.to_string(),
    })
}

async fn generate(
    list: Arc<List>,
    filter: Filter,
    brief: Brief,
    mut pace: Pace,
) -> Result<proto::GeneratePuzzlesResponse, Error> {
    let (distances, mut tools) = (list.distances(), Tools::borrow());
    let Tools { scratch, ladders, ladder, .. } = &mut *tools;
    let searcher =
        Searcher { index: &list.index, distances: &distances, algorithm: Algorithm::Fastest };
    let generator = Generator { searcher, filter: &filter, brief };
    let picked = generator.pick(scratch, &mut pace).await;
    let (mut puzzles, mut size) = (Vec::new(), 0);
    for pair in picked.pairs {
        let shortest_count = generator.solve(pair, (scratch, ladders), ladder, &mut pace).await;
        let puzzle = proto::Puzzle { solution: spell(&list, &*ladder), shortest_count };
        size += puzzle.encoded_len();
        at_most(LIMITS.message_bytes, "count: bytes of puzzles in one response", size)?;
        puzzles.push(puzzle);
    }
    Ok(proto::GeneratePuzzlesResponse {
        puzzles,
        version: list.version.to_string(),
        exhausted: picked.exhausted,
    })
}

fn find<'a>(
    list: &List,
    field: &str,
    raw: &'a str,
    buffer: &'a mut String,
) -> Result<Word<'a>, Error> {
    Word::find(&list.index, raw, buffer)
        .map_err(|problem| Error::BadWord(format!("{field}: {:?} {problem}", excerpt(raw))))
}

fn find_end(list: &List, raw: &str) -> Result<WordId, Error> {
    find(list, "end", raw, &mut String::new())?
        .id()
        .ok_or_else(|| Error::EndNotInList(excerpt(raw)))
}

fn letters(field: u32) -> Option<usize> {
    (field > 0).then_some(field as usize)
}

fn spell<'a>(list: &List, ids: impl IntoIterator<Item = &'a WordId>) -> Vec<String> {
    ids.into_iter().map(|&id| list.index.words().word(id).to_owned()).collect()
}

fn sendable<M: Message>(response: M) -> Result<M, Error> {
    at_most(LIMITS.message_bytes, "bytes in the response", response.encoded_len())?;
    Ok(response)
}
