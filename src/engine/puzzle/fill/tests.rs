//! Filling in blanks against the plain reference.

use super::*;
use crate::{
    engine::{
        Word,
        testing::{self, Fixture, Sample, TextFilter},
        word::Rules,
    },
    scheduler::work::{WorkMeter, finish},
};

const AMPLE: FillBounds = FillBounds { work: 100_000_000, distances: 1 << 20 };

/// Up to `max` ladders, and whether those are all. An empty entry is a blank.
fn fill(
    fixture: &mut Fixture,
    (entries, filter): (&[String], &TextFilter),
    bounds: FillBounds,
    max: usize,
) -> (Vec<Vec<String>>, bool) {
    let (index, mut buffers) = (fixture.index, vec![String::new(); entries.len()]);
    let words = entries.iter().zip(&mut buffers);
    let words: Vec<_> = words.map(|(raw, buffer)| Word::find(index, raw, buffer).ok()).collect();
    let [Some(begin), ref between @ .., Some(Word::Listed(end))] = words[..] else { panic!() };
    // The slice differs between fixtures, and must not move the point of giving up.
    let meter = WorkMeter::new(if fixture.technique.is_some() { 5000 } else { 50 });
    let (mut solver, mut ladders) = (fixture.solver_with(filter, meter), Vec::new());
    let exhausted = finish(solver.fill(Template { begin, between, end }, bounds, |ladder| {
        if ladders.len() == max {
            return ControlFlow::Break(());
        }
        ladders.push(ladder.spell(index.words()));
        ControlFlow::Continue(())
    }));
    (ladders, exhausted)
}

/// A random walk, which may repeat a word or jump, with most of its words blanked out.
fn template(sample: &mut Sample) -> Vec<String> {
    let mut entries = vec![sample.any_word()];
    for _ in 0..sample.random.u32(1..8) {
        let step = sample.random.choice(sample.reference.neighbors(entries.last().unwrap()));
        let step = step.filter(|_| sample.random.u8(..16) > 0);
        entries.push(step.unwrap_or_else(|| sample.listed()));
    }
    // The reference tries every path, so it can afford few blanks where words have many neighbors.
    let (last, mut paths) = (entries.len() - 1, 1);
    for entry in &mut entries[1..last] {
        let choices = sample.reference.neighbors(entry).len().max(4);
        match sample.random.u8(..32) {
            0 => *entry = sample.any_word(),
            8.. if paths * choices < 3000 => (*entry, paths) = (String::new(), paths * choices),
            _ => {}
        }
    }
    entries
}

#[test]
fn every_fixture_gives_the_reference_fillings() {
    let (mut filled, mut cut_short) = (0, 0);
    for seed in 0..60 {
        let mut sample = Sample::new(seed);
        let requests = [(); 12].map(|()| (template(&mut sample), sample.filter()));
        let Sample { index, reference, random, .. } = &mut sample;
        let mut fixtures = Fixture::all(index);
        for (entries, filter) in &requests {
            let (request, all) = (
                (&entries[..], filter),
                reference.fillings(entries, &reference.absent(filter, &[])),
            );
            let context = format!("seed {seed}: {request:?}");
            filled += usize::from(!all.is_empty());
            for distances in [0, 10, AMPLE.distances] {
                let (bounds, max) =
                    (FillBounds { distances, ..AMPLE }, random.usize(..=2 * all.len()));
                let expected = (all[..max.min(all.len())].to_vec(), all.len() <= max);
                assert_eq!(fill(&mut fixtures[0], request, bounds, max), expected, "{context}");
            }

            let scant = FillBounds { work: random.u64(..8000), ..AMPLE };
            let (some, exhausted) = fill(&mut fixtures[0], request, scant, usize::MAX);
            assert!(all.starts_with(&some) && (!exhausted || some == all), "{context}");
            cut_short += usize::from((1..all.len()).contains(&some.len()));
            for warm in &mut fixtures[1..] {
                let got = fill(warm, request, scant, usize::MAX);
                assert_eq!((&got.0, got.1), (&some, exhausted), "{context}");
            }
        }
    }
    assert!(filled > 150 && cut_short > 15, "thin samples: {filled} filled, {cut_short} cut short");
}

fn entries(text: &str) -> Vec<String> {
    text.split(' ').map(|entry| entry.replace('_', "")).collect()
}

#[test]
fn a_dense_corner_with_its_way_out_used_is_left() {
    // The search goes from "xya" into the 20 words that end in "ba" before it tries the chain.
    let corner = ('e'..='x').map(|letter| format!("{letter}ba"));
    let chain = entries("0ya xya xyb yyb yzb zzb zzc 1zc 11c 11d 21d 22d 22e 32e 33e");
    let words: Vec<_> = corner.chain(chain.clone()).collect();
    let index = testing::index(&words, Rules::default());
    let mut template = vec![String::new(); 30];
    (template[0], template[29]) = (chain[0].clone(), chain[14].clone());
    let got = fill(&mut Fixture::cold(&index), (&template, &Default::default()), AMPLE, 1);
    assert_eq!(got, (vec![], true));
}

#[test]
fn a_stretch_with_no_filling_ends_the_search_at_once() {
    // Words over two letters that are one move apart have no neighbor in common.
    let index = testing::index(&testing::every_word("ab", 7), Rules::default());
    let template = entries(&format!("aaaaaaa {}bbbbbbb _ bbbbbba", "_ ".repeat(40)));
    let got = fill(&mut Fixture::cold(&index), (&template, &Default::default()), AMPLE, 1);
    assert_eq!(got, (vec![], true));
}
