//! The RPCs that games use. Each checks its request, and spells out what `engine::puzzle` finds.

use std::ops::ControlFlow;

use prost::Message;
use tonic::body::Body;

use super::{
    ask::{ask, ask_filtered, find, find_end, letters, sendable, spell},
    solve::max_ladders,
};
use crate::{
    catalog::List,
    engine::{FillBounds, Ladder, PuzzleSpec, Solver, Template, Verdict, Word, WordId},
    error::{Error, excerpt},
    limits::{self, at_most},
    proto::{self, *},
    service::{
        Context, Counted,
        call::respond,
        wire::{RawRequest, WORDS_PER_RESPONSE, bytes_len, ladder_len},
    },
};

/// A million distances take about 20 MiB, and cover any component of a real dictionary many times.
const FILL_BOUNDS: FillBounds = FillBounds { work: limits::FILL_WORK, distances: 1 << 20 };

pub async fn explore(
    cx: &Context,
    request: Counted<RawRequest<ExploreRequest>>,
) -> Result<Body, Error> {
    let explored = ask_filtered(cx, request, |request, list, mut solver| {
        Box::pin(async move {
            let (ExploreRequest { word, max_ladder_length, .. }, mut buffer) =
                (&request.fields, String::new());
            solver.meter.spend(Word::cost(&list.index, word)).await;
            let word = find(list, "word", word, &mut buffer)?;
            let max_length = if *max_ladder_length == 0 { u32::MAX } else { *max_ladder_length };
            let found = solver.explore(word, max_length).await;
            Ok((list.clone(), word.shown(&list.index).to_owned(), found))
        })
    });
    let (list, word, found) = explored.await?;
    let found = cx.call.count(size_of_val(&*found), found)?;

    Ok(respond(|outbox| async move {
        let response = |ladder_length, words| ExploreResponse {
            ladder_length,
            words,
            version: list.version.to_string(),
        };
        outbox.send(response(1, vec![word])).await;
        let levels = found.chunk_by(|a, b| a.0 == b.0);
        for part in levels.flat_map(|level| level.chunks(WORDS_PER_RESPONSE)) {
            outbox.send(response(part[0].0, spell(&list, part.iter().map(|(_, id)| id)))).await;
        }
        Ok(())
    }))
}

pub async fn check(
    cx: &Context,
    request: Counted<RawRequest<CheckLadderRequest>>,
) -> Result<CheckLadderResponse, Error> {
    ask_filtered(cx, request, |raw, list, solver| Box::pin(judge(raw, list, solver))).await
}

async fn judge(
    RawRequest { fields: request, words: [words, _], .. }: &RawRequest<CheckLadderRequest>,
    list: &List,
    mut solver: Solver<'_>,
) -> Result<CheckLadderResponse, Error> {
    if words.len() == 0 {
        let problem = "there are none; the first must be the puzzle's begin".to_owned();
        return Err(Error::BadOption { field: "words", problem });
    }
    let (begin, played, mut buffer) = (words.get(0), words.iter().skip(1), String::new());
    let cost = |raw| Word::cost(&list.index, raw);
    solver.meter.spend(cost(begin) + cost(&request.end)).await;
    let ends = (find(list, "words[0]", begin, &mut buffer)?, find_end(list, &request.end)?);
    let judgment = solver.check(ends, played, request.max_solution_rarity).await;
    let spell_if_it_fits = |ladder: Ladder| {
        let fits = ladder_len(ladder, list.index.words()) <= limits::ANSWER_BYTES;
        if fits { ladder.spell(list.index.words()) } else { Vec::new() }
    };
    let played = Ladder { unlisted_begin: ends.0.unlisted(), listed: &judgment.played };
    let verdict = match judgment.verdict {
        Verdict::Complete => proto::Verdict::Complete,
        Verdict::Unfinished => proto::Verdict::Unfinished,
        Verdict::NotInList => proto::Verdict::NotInList,
        Verdict::FilteredOut => proto::Verdict::FilteredOut,
        Verdict::IllegalMove => proto::Verdict::IllegalMove,
    };
    sendable(CheckLadderResponse {
        verdict: verdict.into(),
        legal_count: played.length(),
        shortest_length: judgment.shortest_length,
        remaining_length: judgment.remaining_length,
        hints: spell(list, &judgment.hints),
        version: list.version.to_string(),
        solution: judgment.solution.map(spell_if_it_fits).unwrap_or_default(),
        played: spell_if_it_fits(played),
    })
}

pub async fn fill(
    cx: &Context,
    mut request: Counted<RawRequest<FillLadderRequest>>,
) -> Result<FillLadderResponse, Error> {
    at_most(limits::FILL_ENTRIES, "words", request.words[0].len())?;
    request.0.fields.max_ladders = max_ladders("max_ladders", request.fields.max_ladders)?;
    ask_filtered(cx, request, |raw, list, solver| Box::pin(list_fillings(raw, list, solver))).await
}

async fn list_fillings(
    RawRequest { fields: request, words: [words, _], .. }: &RawRequest<FillLadderRequest>,
    list: &List,
    mut solver: Solver<'_>,
) -> Result<FillLadderResponse, Error> {
    let (mut entries, mut buffers) = (Vec::new(), vec![String::new(); words.len()]);
    for (raw, buffer) in words.iter().zip(&mut buffers) {
        solver.meter.spend(Word::cost(&list.index, raw)).await;
        let field = format!("words[{}]", entries.len());
        entries.push((!raw.is_empty()).then(|| find(list, &field, raw, buffer)).transpose()?);
    }
    let [Some(begin), ref between @ .., Some(end)] = entries[..] else {
        let problem = "give two or more, with a word and not a blank first and last".to_owned();
        return Err(Error::BadOption { field: "words", problem });
    };
    let end = end.id().ok_or_else(|| Error::EndNotInList(excerpt(words.get(words.len() - 1))))?;

    let (mut ladders, mut size) = (Vec::new(), 0);
    let add = |ladder: Ladder| {
        size += bytes_len(ladder_len(ladder, list.index.words()));
        if ladders.len() == request.max_ladders as usize || size > limits::ANSWER_BYTES {
            return ControlFlow::Break(());
        }
        ladders.push(proto::Ladder { words: ladder.spell(list.index.words()) });
        ControlFlow::Continue(())
    };
    let template = Template { begin, between, end };
    let exhausted = solver.fill(template, FILL_BOUNDS, add).await;
    Ok(FillLadderResponse { ladders, exhausted, version: list.version.to_string() })
}

pub async fn generate(
    cx: &Context,
    request: Counted<RawRequest<GeneratePuzzlesRequest>>,
) -> Result<GeneratePuzzlesResponse, Error> {
    let GeneratePuzzlesRequest { ladder_length, count, .. } = request.fields;
    if ladder_length < 2 {
        let problem = format!("{ladder_length} is too short; a puzzle has 2 words or more");
        return Err(Error::BadOption { field: "ladder_length", problem });
    }
    at_most(limits::RESULTS, "count", count as usize)?;
    ask_filtered(cx, request, |raw, list, solver| Box::pin(make_puzzles(raw, list, solver))).await
}

async fn make_puzzles(
    raw: &RawRequest<GeneratePuzzlesRequest>,
    list: &List,
    mut solver: Solver<'_>,
) -> Result<GeneratePuzzlesResponse, Error> {
    let RawRequest { fields: request, words: [used_words, pick_from], .. } = raw;
    solver.meter.spend(Word::cost(&list.index, &request.end)).await;
    let spec = PuzzleSpec {
        ladder_length: request.ladder_length,
        letters: letters(request.letters),
        count: request.count.max(1) as usize,
        seed: request.seed,
        end: (!request.end.is_empty()).then(|| find_end(list, &request.end)).transpose()?,
        max_solution_rarity: request.max_solution_rarity,
        max_shortest_count: (request.max_shortest_count > 0)
            .then_some(request.max_shortest_count.into()),
        // Other kinds of move can take fewer moves than there are differences, so 0 must not apply.
        min_detour: (request.min_detour > 0).then_some(request.min_detour),
        distinct_words: request.distinct_words,
        used_words,
        pick_from,
        max_work: limits::PUZZLE_WORK,
    };
    let (mut puzzles, mut size) = (Vec::new(), 0);
    let add = |solution: &[WordId], shortest_count, effort| {
        let puzzle = proto::Puzzle { solution: spell(list, solution), shortest_count, effort };
        size += puzzle.encoded_len();
        puzzles.push(puzzle);
        at_most(limits::MESSAGE_BYTES, "count: bytes of puzzles in one response", size)
    };
    let exhausted = solver.generate(spec, add).await?;
    sendable(GeneratePuzzlesResponse { puzzles, version: list.version.to_string(), exhausted })
}

pub async fn analyze(
    cx: &Context,
    request: Counted<AnalyzeWordListRequest>,
) -> Result<AnalyzeWordListResponse, Error> {
    let list = cx.list(&request.word_list).await?;
    let analysis = ask(cx, &list, request, |request, _, mut solver| {
        let AnalyzeWordListRequest { letters: count, find_longest, .. } = **request;
        Box::pin(async move { solver.analyze(letters(count), find_longest).await })
    });
    let analysis = analysis.await?;
    sendable(AnalyzeWordListResponse {
        word_count: analysis.words,
        edge_count: analysis.edges,
        component_count: analysis.components,
        isolated_count: analysis.isolated,
        largest_component_size: analysis.largest_component,
        longest_ladder: spell(&list, &analysis.longest_ladder),
        version: list.version.to_string(),
    })
}
