//! Tests normalizing and splitting, with and without an alphabet.

use fastrand::Rng;

use super::{given_rules::AlphabetError, normal_form::rewrite, *};
use crate::engine::testing::{Reference, alphabet};

fn normal(raw: &str, rules: &Rules) -> Result<String, WordError> {
    normalize(raw, rules, &mut String::new()).map(str::to_owned)
}

fn spelling_rules() -> impl Iterator<Item = Rules> {
    (0..4).map(|n| Rules { keep_case: n & 1 > 0, strip_accents: n & 2 > 0, ..Rules::default() })
}

#[test]
fn words_reach_their_normal_form() {
    let plain = &Rules::default();
    let (cased, stripped) = (
        &Rules { keep_case: true, ..Rules::default() },
        &Rules { strip_accents: true, ..Rules::default() },
    );
    for (raw, rules, expected) in [
        (" CAT\r", plain, Ok("cat")),
        ("\u{FEFF}Ice Cream\u{A0}", cased, Ok("Ice Cream")),
        ("BA\u{308}R", plain, Ok("bär")),
        ("ΟΔΟΣ", plain, Ok("οδος")),
        ("PÈRE", stripped, Ok("pere")),
        ("사랑", stripped, Ok("사랑")),
        ("\u{301}", stripped, Err(WordError::Blank)),
        ("", plain, Err(WordError::Blank)),
        ("a\tb", plain, Err(WordError::Control('\t'))),
        (&"é".repeat(513), plain, Err(WordError::TooLong(1026))),
    ] {
        assert_eq!(normal(raw, rules), expected.map(str::to_owned), "{raw:?}");
    }
}

#[test]
fn the_fast_path_and_a_second_pass_change_nothing() {
    let mut slow = String::new();
    let all_rules: Vec<_> = spelling_rules().collect();
    for (c, rules) in ('\0'..='\u{1FFFF}').flat_map(|c| all_rules.iter().map(move |r| (c, r))) {
        for raw in [format!("{c}"), format!("a{c}{c}"), format!("{c}\u{30C}")] {
            let Ok(word) = normal(&raw, rules) else { continue };
            rewrite(&raw, rules, &mut slow);
            assert_eq!(word, slow, "{raw:?} {rules:?}");
            assert_eq!(normal(&word, rules).as_ref(), Ok(&word), "{raw:?} {rules:?}");
        }
    }
}

#[test]
fn the_longest_digraph_that_ends_on_a_whole_cluster_is_a_letter() {
    let alphabet = alphabet("dz dzs ll ng abcd", "", false);
    for letters in
        ["ll a n", "ll l", "dzs u ng e l", "dz a", "dz s\u{332}", "l l\u{332}", "a b c e"]
    {
        assert!(alphabet.split(&letters.replace(' ', "")).eq(letters.split(' ')), "{letters}");
    }
}

#[test]
fn folds_and_turkic_case_give_the_normal_form() {
    for (raw, folds, turkic_case, expected) in [
        ("KIRIK", "", false, Ok("kirik")),
        ("KIRIK", "", true, Ok("kırık")),
        ("KİRI\u{307}Ş", "", true, Ok("kiriş")),
        ("MİLLI\u{302}", "", true, Ok("millî")),
        ("Е\u{308}ЛКА", "ё=е", false, Ok("елка")),
        ("ÁÑO", "á=a", false, Ok("año")),
        ("Maß", "ß=ss", false, Ok("mass")),
        ("wax", "w=v", false, Ok("vax")),
        // The accent joins the e, and the two make another key.
        ("ex", "x=\u{301} é=a", false, Ok("a")),
        ("eeeeex", "x=\u{301} é=\u{301}", false, Err(WordError::EndlessFolds)),
        (&"é".repeat(1024), "é=e", false, Ok(&*"e".repeat(1024))),
        (&"x".repeat(513), "x=ks", false, Err(WordError::TooLong(1026))),
    ] {
        let rules = Rules { alphabet: alphabet("", folds, turkic_case), ..Rules::default() };
        assert_eq!(normal(raw, &rules), expected.map(str::to_owned));
    }
}

#[test]
fn an_alphabet_that_could_never_apply_is_refused() {
    let stripped = Rules { strip_accents: true, ..Rules::default() };
    let not_normal = |given: &str, normal: &str| AlphabetError::NotNormal {
        given: given.into(),
        normal: normal.into(),
    };
    for (digraphs, folds, expected) in [
        ("IJ", "", not_normal("IJ", "ıj")),
        ("", "á=a", not_normal("á", "a")),
        ("", "a=", AlphabetError::NotAWord(String::new(), WordError::Blank)),
        ("", "ab=c", AlphabetError::LongKey("ab".into())),
        ("", "a=bc c=d", AlphabetError::KeyInValue { key: "c".into(), value: "bc".into() }),
    ] {
        assert_eq!(alphabet(digraphs, folds, true).check(&stripped), Err(expected));
    }
}

/// The solver takes text that it finds in a list as normal, so a second pass must change nothing.
#[test]
fn random_alphabets_normalize_and_split_as_the_reference_does() {
    const CHARACTERS: &str = "aabbeéiIİıßΣςё \u{301}\u{307}\u{94D}क🇦ᄀ\u{1161}가";
    fn text(longest: usize, random: &mut Rng) -> String {
        let characters: Vec<_> = CHARACTERS.chars().collect();
        (0..random.usize(1..=longest)).map(|_| random.choice(&characters).unwrap()).collect()
    }
    let mut usable = 0;
    for seed in 0..6000 {
        let random = &mut Rng::with_seed(seed);
        let separator = if seed % 3 == 0 { text(1, random) } else { String::new() };
        let digraphs =
            (0..random.u8(..4)).map(|_| text(3, random)).filter(|_| separator.is_empty()).collect();
        let folds = (0..random.u8(..4)).map(|_| (text(1, random), text(2, random))).collect();
        let rules = Rules {
            keep_case: random.u8(..4) == 0,
            strip_accents: random.u8(..4) == 0,
            alphabet: Alphabet::new(digraphs, folds, random.bool())
                .unwrap()
                .with_separator(&separator)
                .unwrap(),
            ..Rules::default()
        };
        if rules.alphabet.check(&rules).is_err() {
            continue;
        }
        usable += 1;
        let (reference, mut buffer) = (Reference::new(&[], rules.clone()), String::new());
        for _ in 0..40 {
            let raw = text(7, random);
            let word = match normalize(&raw, &rules, &mut buffer) {
                Err(WordError::EndlessFolds) => continue,
                word => word.unwrap_or_default(),
            };
            assert_eq!(word, reference.normalize(&raw), "seed {seed}: {raw:?}");
            assert_eq!(normalize(word, &rules, &mut String::new()).unwrap_or_default(), word);
            assert!(
                rules.alphabet.split(word).eq(reference.letters(word)),
                "seed {seed}: {word:?}"
            );
        }
    }
    assert!(usable > 1000, "{usable}");
}

#[test]
fn normalizing_by_characters_agrees_with_normalizing() {
    let common = "aAzZiI@[`{ -.·\u{7F}\0ßẞäÄéÉñÑıİσςΣЁёЖǅﬁÅ\u{212B}ẾệאקᏴ가一\u{301}\u{1100}\u{1161}\u{11A8}का\u{200D}🇦";
    let (common, mut random, mut quick) = (Vec::from_iter(common.chars()), Rng::with_seed(3), 0);
    let separated = alphabet("", "z=b· @=·b", false).with_separator("·").unwrap();
    let folded = alphabet("ll", "ß=ss z=s ё=е 一=\u{301}", false);
    for alphabet in [Alphabet::default(), alphabet("", "", true), folded, separated] {
        for rules in spelling_rules().map(|it| Rules { alphabet: alphabet.clone(), ..it }) {
            let (forms, mut out) = (CharForms::default(), [0; _]);
            for round in 0..6000 {
                let pool = &common[..if round % 3 == 0 { 14 } else { common.len() }];
                let length = random.usize(..if round % 7 == 0 { 40 } else { 5 });
                let mut letter = || match random.u8(..12) {
                    0 => random.char('\0'..'\u{3000}'),
                    _ if round % 7 == 0 => *random.choice(&pool[..10]).unwrap(),
                    _ => *random.choice(pool).unwrap(),
                };
                let word = String::from_iter((0..length).map(|_| letter()));
                let padded = format!("{word}{}", ["", "ÉÉÉÉÉÉÉÉ"][round % 2]);
                if let Some(len) =
                    forms.under(&rules).normalize((padded.as_bytes(), word.len()), &mut out)
                {
                    let form = String::from_utf8(out[..len].to_vec()).unwrap();
                    assert_eq!(Ok(form), normal(&word, &rules), "{word:?} under {rules:?}");
                    quick += 1;
                }
            }
        }
    }
    assert!(quick > 20_000, "thin samples: {quick} words");
}
