//! The contract's meaning, written the slow and obvious way. It shares no code with the engine.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use crate::engine::word::Rules;

/// A list with its rules, and the answers that the engine must give for it.
pub struct Reference {
    pub rarities: BTreeMap<String, u32>,
    pub rules: Rules,
    neighbors: BTreeMap<String, Vec<String>>,
}

pub type Absent = BTreeSet<String>;

impl Reference {
    pub fn new(words: &[(&str, u32)], rules: Rules) -> Self {
        let mut this = Self { rarities: BTreeMap::new(), rules, neighbors: BTreeMap::new() };
        for &(word, rarity) in words {
            let lowest = this.rarities.entry(this.normalize(word)).or_insert(rarity);
            *lowest = rarity.min(*lowest);
        }
        this.neighbors =
            this.rarities.keys().map(|word| (word.clone(), this.neighbors(word))).collect();
        this
    }

    pub fn normalize(&self, raw: &str) -> String {
        let word = self.respell(raw);
        let Some(separator) = self.rules.alphabet.separator() else { return word };
        let letters =
            Vec::from_iter(word.split(separator).map(str::trim).filter(|it| !it.is_empty()));
        let joined = letters.join(&separator.to_string());
        if joined == word { word } else { self.normalize(&joined) }
    }

    fn respell(&self, raw: &str) -> String {
        let Rules { keep_case, strip_accents, alphabet, .. } = &self.rules;
        let mut word: String = raw.nfc().collect();
        if !keep_case && alphabet.turkic_case() {
            word = word.replace('İ', "i").replace('I', "ı");
        }
        if !keep_case {
            word = word.to_lowercase();
        }
        let is_accent = |c: &char| *strip_accents && ('\u{300}'..='\u{36F}').contains(c);
        word = word.nfd().filter(|c| !is_accent(c)).nfc().collect::<String>().trim().to_owned();
        loop {
            let fold = |cluster| alphabet.folds().get(cluster).map_or(cluster, String::as_str);
            let folded = word.graphemes(true).map(fold).collect::<String>().nfc().collect();
            if word == folded {
                return word;
            }
            word = folded;
        }
    }

    pub fn letters<'a>(&self, word: &'a str) -> Vec<&'a str> {
        if let Some(separator) = self.rules.alphabet.separator() {
            return word.split_terminator(separator).collect();
        }
        let cuts: Vec<_> =
            word.grapheme_indices(true).map(|(at, _)| at).chain([word.len()]).collect();
        let (mut letters, mut start) = (Vec::new(), 0);
        while let Some(&next) = cuts.iter().find(|&&cut| cut > start) {
            let digraphs = self.rules.alphabet.digraphs().iter();
            let ends =
                digraphs.filter(|it| word[start..].starts_with(*it)).map(|it| start + it.len());
            let end = ends.filter(|end| cuts.contains(end)).max().unwrap_or(next);
            letters.push(&word[start..end]);
            start = end;
        }
        letters
    }

    /// The number of positions at which two words differ. A missing letter differs from any.
    pub fn differences(&self, a: &str, b: &str) -> usize {
        let (a, b) = (self.letters(a), self.letters(b));
        (0..a.len().max(b.len())).filter(|&at| a.get(at) != b.get(at)).count()
    }

    pub fn is_move(&self, from: &str, to: &str) -> bool {
        let (mut a, mut b) = (self.letters(from), self.letters(to));
        let drops = |long: &[&str], short: &[&str]| {
            (0..long.len()).any(|at| [&long[..at], &long[at + 1..]].concat() == short)
        };
        let is_change = a.len() == b.len() && a.iter().zip(&b).filter(|(x, y)| x != y).count() == 1;
        let is_add_or_drop = self.rules.add_or_drop_letter && (drops(&a, &b) || drops(&b, &a));
        a.sort_unstable();
        b.sort_unstable();
        is_change || is_add_or_drop || self.rules.anagram && from != to && a == b
    }

    pub fn neighbors(&self, word: &str) -> Vec<String> {
        let search =
            || self.rarities.keys().filter(|other| self.is_move(word, other)).cloned().collect();
        self.neighbors.get(word).cloned().unwrap_or_else(search)
    }

    /// The words that a filter leaves out, when a request names these.
    pub fn absent(
        &self,
        (avoid, max_rarity): &(Vec<String>, Option<u32>),
        named: &[&str],
    ) -> Absent {
        let is_out = |(word, rarity): &(&String, &u32)| {
            avoid.contains(word) || max_rarity.is_some_and(|most| **rarity > most)
        };
        let out = self.rarities.iter().filter(is_out).map(|(word, _)| word.clone());
        out.filter(|word| !named.contains(&word.as_str())).collect()
    }

    /// The length of the shortest ladder from `word` to each word that it reaches.
    pub fn lengths_from(&self, word: &str, absent: &Absent) -> BTreeMap<String, u32> {
        let mut lengths = BTreeMap::from([(word.to_owned(), 1)]);
        let mut queue = VecDeque::from([word.to_owned()]);
        while let Some(current) = queue.pop_front() {
            for near in self.neighbors(&current) {
                if !absent.contains(&near) && !lengths.contains_key(&near) {
                    lengths.insert(near.clone(), lengths[&current] + 1);
                    queue.push_back(near);
                }
            }
        }
        lengths
    }

    /// Every shortest ladder, alphabetically.
    pub fn ladders(&self, begin: &str, end: &str, absent: &Absent) -> Vec<Vec<String>> {
        if !self.rarities.contains_key(end) {
            return Vec::new();
        }
        let left = self.lengths_from(end, absent);
        let mut ladders = vec![vec![begin.to_owned()]];
        while ladders.first().is_some_and(|ladder| ladder.last().unwrap() != end) {
            let longer = ladders.iter().flat_map(|ladder| {
                let steps = self.neighbors(ladder.last().unwrap());
                let best = steps.iter().filter_map(|step| left.get(step)).min();
                let left = &left;
                let steps =
                    steps.into_iter().filter(move |step| best.is_some() && left.get(step) == best);
                steps.map(|step| [&ladder[..], &[step]].concat())
            });
            ladders = longer.collect();
        }
        ladders
    }

    /// The ladder with the least sum of rarities, then the fewest words, then alphabetically first.
    pub fn commonest(&self, begin: &str, end: &str, absent: &Absent) -> Option<Vec<String>> {
        let mut waiting = BTreeSet::from([(0, 1, vec![begin.to_owned()])]);
        let mut done = BTreeSet::new();
        while let Some((sum, length, ladder)) = waiting.pop_first() {
            let last = ladder.last().unwrap();
            if last == end {
                return Some(ladder);
            }
            if done.insert(last.clone()) {
                for near in self.neighbors(last) {
                    if !absent.contains(&near) && !done.contains(&near) {
                        let sum = sum + u64::from(self.rarities[&near]);
                        waiting.insert((sum, length + 1, [&ladder[..], &[near]].concat()));
                    }
                }
            }
        }
        None
    }

    /// The shortest ladders with no word rarer than `cap` but those spared. If there are none like
    /// that, all the shortest ladders.
    pub fn fair_ladders(
        &self,
        (begin, end): (&str, &str),
        absent: &Absent,
        (cap, spared): (Option<u32>, &[String]),
    ) -> Vec<Vec<String>> {
        let rare = self.absent(&(Vec::new(), cap), &[end]).into_iter();
        let unfair = rare.filter(|word| !spared.contains(word)).chain(absent.clone()).collect();
        let fair = self.ladders(begin, end, &unfair);
        if fair.is_empty() { self.ladders(begin, end, absent) } else { fair }
    }

    /// How many words the model of a player tries, when it knows all but the absent ones.
    pub fn effort(&self, begin: &str, end: &str, absent: &Absent) -> u32 {
        let (mut tried, mut within_reach) = (vec![begin.to_owned()], BTreeSet::new());
        while let Some(last) = tried.last().filter(|&last| last != end) {
            within_reach.extend(self.neighbors(last));
            let untried =
                within_reach.iter().filter(|&it| !absent.contains(it) && !tried.contains(it));
            let next = untried.min_by_key(|&it| (self.differences(it, end), self.rarities[it], it));
            tried.push(next.unwrap().clone());
        }
        tried.len() as u32 - 1
    }

    /// Every way to fill in the empty entries with no word twice, alphabetically.
    pub fn fillings(&self, entries: &[String], absent: &Absent) -> Vec<Vec<String>> {
        let mut ladders = vec![entries[..1].to_vec()];
        for entry in &entries[1..] {
            let fits = |word: &String| word == entry || entry.is_empty() && !absent.contains(word);
            let longer = ladders.iter().flat_map(|ladder| {
                let steps = self.neighbors(ladder.last().unwrap()).into_iter();
                let steps = steps.filter(|step| fits(step) && !ladder.contains(step));
                steps.map(|step| [&ladder[..], &[step]].concat())
            });
            ladders = longer.collect();
        }
        ladders
    }

    pub fn is_ladder(&self, words: &[String], absent: &Absent) -> bool {
        words
            .windows(2)
            .all(|step| self.neighbors(&step[0]).contains(&step[1]) && !absent.contains(&step[1]))
    }

    pub fn rarity_sum(&self, ladder: &[String]) -> u32 {
        ladder.iter().filter_map(|word| self.rarities.get(word)).sum()
    }
}
