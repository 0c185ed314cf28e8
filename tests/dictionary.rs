//! Tests the crate as a program with no server uses it. It also runs without the feature `server`.

use wordladder::{Alphabet, Dictionary, Rules, Spelling};

#[test]
fn a_dictionary_follows_its_spelling_and_names_a_bad_word() {
    let rules = Rules { add_or_drop_letter: true, ..Default::default() };
    let spelling = Spelling::new(rules, Alphabet::default()).unwrap();
    let dictionary = Dictionary::new(&spelling, ["Cat", "cart", "at", "", "cat"]).unwrap();
    assert_eq!(dictionary.neighbors("CAT"), ["at", "cart"]);
    assert_eq!(dictionary.neighbors("bat"), ["at", "cat"]);
    assert!(dictionary.neighbors("").is_empty());
    let error = Dictionary::new(&spelling, ["cat", "c\0t"]).err().unwrap();
    assert!(error.to_string().contains("c\\0t"), "{error}");
}

#[test]
fn an_alphabet_decides_what_a_letter_is_and_a_bad_one_is_refused() {
    let with_letter = |letter: &str| {
        let alphabet = Alphabet { letters: vec![letter.into()], ..Default::default() };
        Spelling::new(Rules::default(), alphabet)
    };
    let welsh = Dictionary::new(&with_letter("ll").unwrap(), ["llan", "tan", "plan"]).unwrap();
    assert_eq!(welsh.neighbors("llan"), ["tan"]);
    let error = with_letter("LL").unwrap_err().to_string();
    assert!(error.contains("write it as \"ll\""), "{error}");
}

#[test]
fn a_dictionary_that_keeps_spellings_shows_them_however_it_is_asked() {
    let rules = Rules { strip_accents: true, keep_spellings: true, ..Default::default() };
    let spelling = Spelling::new(rules, Alphabet::default()).unwrap();
    let french = Dictionary::new(&spelling, ["Pâte", "pâté", "pâle", "Bâle"]).unwrap();
    assert_eq!(french.ladder("PATE", "bale"), ["pâté", "pâle", "Bâle"]);
    assert_eq!(french.ladder("DÂTE", "pate"), ["date", "pâté"]);
    assert_eq!(french.neighbors("PALE"), ["Bâle", "pâté"]);
}

#[test]
fn english_gives_the_same_ladder_cold_and_warm() {
    let (english, ladder) = (Dictionary::english(), ["cold", "cord", "card", "ward", "warm"]);
    assert_eq!(english.ladder("cold", "warm"), ladder);
    english.warm();
    assert_eq!(english.ladder("cold", "warm"), ladder);
    assert_eq!(english.length("cat", "dog"), 4);
}
