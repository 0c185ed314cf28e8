//! The reader of word files, on small files of each shape.

use std::io::{self, Cursor, Read, Write};

use clap::Parser;
use encoding_rs::{EUC_KR, Encoding, ISO_8859_2, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use flate2::{Compression, write::GzEncoder};
use regex::Regex;

use super::*;
use crate::cli::input::jumble::jumble;

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    file: WordFileFlags,
}

/// `how` is the file's name, then its flags.
fn read(how: &str, bytes: impl AsRef<[u8]>) -> Result<(Words, String), String> {
    let name = how.split(' ').next().unwrap();
    let flags = Flags::parse_from(how.split(' ')).file;
    let source = source(name, Cursor::new(bytes.as_ref().to_vec()));
    let file = WordFile::decode(source, None, flags.encoding);
    file.and_then(|file| file.read(&flags)).map_err(|error| format!("{error:#}"))
}

fn source(name: &str, reader: impl Read + Send + 'static) -> Source {
    Source { name: name.to_owned(), size: None, reader: Box::new(reader) }
}

fn words(how: &str, bytes: impl AsRef<[u8]>) -> String {
    read(how, bytes)
        .map_or_else(|error| error, |it| it.0.words.iter().collect::<Vec<_>>().join("|"))
}

#[test]
fn every_shape_gives_the_clean_list() {
    for (how, text) in [
        ("a.txt", "cat\r\ndog\rpig\n\u{1a}"),
        ("a.txt", "\u{feff}  cat \n\n\tdog\t\n\u{feff}pig"),
        ("a.txt", "# mine\n// yours\n; theirs\ncat # a pet\ndog // and/or a wolf\npig"),
        ("a.txt", "My farm words\n\ncat\ndog\npig"),
        ("a.txt", "Copyright 2020, by me\n---\ncat\ndog\npig"),
        ("a.txt", "Farm Words(2020)\ncat\ndog\npig"),
        ("a.txt", "#-----\n#!one\n#!two\n#!three\n#-----\ncat\ndog\npig"),
        ("a.csv", "word,note\ncat,a pet, small\ndog,a friend, big\npig,food"),
        ("a.txt", "cat kind of pet\ndog friend for life\npig farm animal"),
        ("a.txt", "cat\u{a0}a\u{a0}pet\ndog a pal\npig\u{a0}a hog"),
        ("a.txt --extract ^\\w+$", "cat \ndog\t\n indented\npig"),
        ("a.txt", "Animals:\ncat\ndog\npig"),
        ("a.txt", "My top animals\ncat 9\ndog 8\npig 7"),
        ("a.txt", "cat a pet, or a word [n -S]\ndog to follow [v -ED, -ING]\npig a hog, or a term"),
        ("a.txt", "Farm glossary\n\ncat a small pet\ndog a friend\npig a hog"),
        ("a.txt", "word definition\ncat - a pet\ndog - a friend\npig - a hog"),
        ("a.txt", "\"cat\" # a pet\n\"dog\"\n\"pig\""),
        ("a.txt --extract ^[a-z]+", "cat%\n\ndog=\n# pets\npig"),
        ("a.ts --extract '(\\w+)'|\"(\\w+)\"", "const A = [\n 'cat', \"dog\",\n 'pig' ]"),
        ("a.txt --extract [a-z]*$", "1cat\r\n2dog\r\n3pig\r\n"),
        ("a.csv", "hex,word\n#f00,cat\n# more pets, later\n#0f0,dog\n#no\n# 3,pig"),
        ("a.csv", "#,word,kind\n1,cat,pet\n2,dog,pet # or not\n3,pig,food"),
        ("a.csv", "note,word\nitem # 1,cat\n\"two\n# lines\",dog\nx,pig"),
        ("a.csv --column 2", "#f00,cat\n#0f0,dog\n#00f,pig"),
        ("a.csv", "#word,count\ncat,1\n#cow,2\ndog,3\npig,4"),
        ("a.txt", "cat dog  pig"),
        ("a.txt", "'cat', \"dog\", pig,"),
        ("a.txt", "\"cat\",\n\"dog\",\n\"pig\""),
        ("a.txt", "1. cat\n2. dog\n3. pig"),
        ("a.txt", "- cat\n- dog\n- pig"),
        ("a.txt", "     12 cat\n      7 dog\n      1 pig"),
        ("a.txt", "word count\ncat 1,200\ndog 7\npig 1"),
        ("a.txt", "cat: a pet, small\ndog: a friend\npig: on farms"),
        ("a.txt --layout words", "cat dog\npig"),
        ("a.txt --skip-lines 1", "Animals\ncat\ndog\npig"),
        ("a.md", "| word | n |\n|---|---|\n| cat | 1 |\n| dog | 2 |\n| pig | 3 |"),
        ("a.csv", "Word\ncat\n\"dog\"\npig"),
        ("a.csv", "Farm report,\n,\nword,count\ncat,1\ndog,2\npig,3\n,\nTotal,6"),
        ("a.csv", "sep=;\nTier;Anzahl\ncat;1,5\ndog;2\npig;3"),
        ("a.csv --column word", "Details,Values\nkind,word\npet,cat\npet,dog\nfood,pig"),
        ("a.csv", "note,word\n\"two\nlines\",cat\n \"a, b\", dog\n,pig"),
        ("a.csv --column 2", "pet,cat\npet,dog\nfood,pig"),
        ("a.csv --column Animal", "kind,animal\npet,cat\npet,dog\nfood,pig"),
        ("a.tsv --skip-non-letters", "1\tcat\t9\n2\t\"\t8\n3\tdog\t7\n4\tpig\t6"),
        ("a.json", r#"["cat", "dog", "pig"]"#),
        ("a.json", r#"{"cat": {"n": 1}, "dog": {"n": 2}, "pig": {"n": 3}}"#),
        ("a.json", r#"{"title": "farm", "words": ["cat", "dog", "pig"]}"#),
        ("a.json", r#"[{"id": "1", "word": "cat"}, ["dog", 2], {"name": "pig"}]"#),
        ("a.json --column b", r#"{"a": ["cow"], "b": ["cat", "dog", "pig"]}"#),
        ("a.json --layout keys", r#"{"cat": ["x"], "dog": ["y"], "pig": []}"#),
        ("a.jsonl", "{\"word\":\"cat\"}\n{\"word\":\"dog\"}\n{\"word\":\"pig\"}"),
        ("a.dic", "3\n\tA licence\ncat/SM\ndog po:noun\npig/S\tst:pig"),
        ("a.dic", "3\ncat\ndog\npig"),
        ("words.dat", "* File \"words.dat\" from\n* more\ncat*2,3\ndog 1\npig\n* End"),
        ("a.txt --skip-proper-nouns --skip-non-letters", "Aaron\ncat\ncat's\ndog\npig"),
        ("a.txt --keep-lengths 3,5-6", "at\ncat\ndog\ngoat\npig"),
    ] {
        assert_eq!(words(how, text), "cat|dog|pig", "{how}: {text:?}");
    }
}

#[test]
fn words_that_look_like_structure_are_kept() {
    for (how, text, expected) in [
        ("a.txt", "word\nward", "word|ward"),
        ("a.csv", "word\nward\nword", "ward|word"),
        ("a.txt --column 1", "#f00,red\n#0f0,green", "#f00|#0f0"),
        ("a.txt --column 2", "#f00,red\n#0f0,word\n#00f,blue", "red|word|blue"),
        ("a.txt", "the 9\nword 8\ntotal 7", "the|word|total"),
        ("a.txt", "cat 9\nice cream 8\ndog 7", "cat|ice cream|dog"),
        ("a.txt", "cat\nice cream\ndog", "cat|ice cream|dog"),
        ("a.txt --column 1", "cat,noun\nword,noun\ngo,verb", "cat|word|go"),
        ("a.txt", "ice cream\ncat\ndog", "ice cream|cat|dog"),
        ("a.txt", "a la carte\nabacus\nabbey", "a la carte|abacus|abbey"),
        ("a.txt", "New York\nParis\nRome", "New York|Paris|Rome"),
        ("a.txt", "WORD a unit of speech\nWARD to guard", "WORD|WARD"),
        ("a.txt", "cat - a pet\nice cream - a treat\ndog - a pet", "cat|ice cream|dog"),
        ("a.csv", "cup of tea,5\npint of milk,7", "cup of tea|pint of milk"),
        ("a.tsv --column 1", "cord\tcable\nword\tterm\nward\tguard", "cord|word|ward"),
        ("a.csv", "word\n#tag\n# a comment\ncat", "#tag|cat"),
        ("a.txt --layout lines", "#tag\nc# or f# // x", "#tag|c# or f# // x"),
        ("a.txt --layout words", "# mine\n#a #b", "#a|#b"),
        ("a.txt --layout lines", "a,b\nc d", "a,b|c d"),
        ("a.dic", "2\nand\\/or/X\nice cream/S", "and/or|ice cream"),
    ] {
        assert_eq!(words(how, text), expected, "{how}: {text:?}");
    }
}

#[test]
fn encodings_are_found_and_guesses_are_told() {
    let legacy: [(&Encoding, &str); 5] = [
        (WINDOWS_1252, "bébé\nmère\npère"),
        (ISO_8859_2, "żółć\ngęślą\njaźń\nświęty\nksiążka"),
        (WINDOWS_1251, "слово\nкошка\nсобака"),
        (SHIFT_JIS, "ことば\nねこ\n日本語"),
        (EUC_KR, "사랑\n사람\n바람"),
    ];
    for (encoding, text) in legacy {
        let bytes = encoding.encode(text).0;
        assert_eq!(words("a.txt", &bytes), text.replace('\n', "|"));
        assert!(read("a.txt", &bytes).unwrap().1.contains("a guess"));
    }
    assert_eq!(words("a.txt --encoding koi8-r", b"\xcb\xcf\xd4"), "кот");
    for text in ["\u{feff}bébé\r\nmère", "bébé\r\nmère"] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<_> = text.encode_utf16().flat_map(order).collect();
            assert_eq!(words("a.txt", &bytes), "bébé|mère");
            let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
            gzip.write_all(&bytes).unwrap();
            assert_eq!(words("a.gz", gzip.finish().unwrap()), "bébé|mère");
        }
    }
}

#[test]
fn rarities_come_from_order_or_a_column() {
    for (source, text, expected) in [
        ("order", "b\na\nc", [0, 1, 2]),
        ("frequency", "a 5\nb 3400031103\nc 5", [1, 0, 1]),
        ("frequency", "a;1.200\nb;7\nc;34.000", [1, 2, 0]),
        ("frequency", "a;1,200\nb;7\nc;0,5", [1, 0, 2]),
        ("frequency", "id,word,count\n1,a,1E+03\n2,b,7\n3,c,\"34,000\"", [1, 2, 0]),
        ("rank", "rank,word\n3,a\n1,b\n2,c", [2, 0, 1]),
        ("frequency --extract w=(.),f=(\\d+)", "w=a,f=1\nw=b,f=9\nw=c,f=5", [2, 0, 1]),
        ("frequency", r#"{"a": 1, "b": 9, "c": 5}"#, [2, 0, 1]),
    ] {
        let (list, _) = read(&format!("a --rarity-from {source}"), text).unwrap();
        assert_eq!(list.rarities, expected, "{text:?}");
    }
}

#[test]
fn a_refusal_names_the_file_the_line_and_the_remedy() {
    let cases: [(&str, &[u8], &str, &str); 29] = [
        ("a --column 1", b"cat n 9\nice cream n 4\ndog n 2", "a: line 2:", "more cells"),
        ("a", b"word pos count\ncat n 9\nice cream n 4", "a: line 3:", "more cells"),
        ("a", b"New York City, NY\nSalt Lake City, UT", "a: line 1:", "--column"),
        ("a", b"the of and to\na in is it", "a: line 1:", "--layout words"),
        ("a", b"cord,rope\nword,term,name\nward,guard", "a: line 1:", "--column"),
        ("a", b"cord,rope\nword,meaning\nward,guard", "a: line 1:", "--column"),
        ("a", b"ice cream,noun\nhot dog,noun\nred wine,noun", "a: line 1:", "--column"),
        ("a", b"cord\tcable\nword\tterm\nward\tguard", "a: line 1:", r#"1 "cord", 2 "cable""#),
        ("a", b"cat dog pig\nhen cow ram\nant bee fly", "a: line 1:", "--layout words"),
        ("a", b"#a\n#b\n#c\n#d\ne\nf", "a:", "4 lines with a comment mark"),
        ("a", b"a,1\n,2\n,3\n,4\nb,5\n,6", "a:", "4 rows with nothing in that column"),
        ("a --rarity-from frequency", b"word,x,y\ncat,1,2", "a:", r#"2 "x", 3 "y""#),
        ("a --column c", br#"[{"a": "x", "b": "y"}]"#, "a: line 1:", r#"1 "a", 2 "b""#),
        ("a --extract z", b"cat", "a:", "1 line with no match"),
        ("a", b"count\n1200\n7", "a: line 1:", "no words"),
        ("a", b"cat,noun\ndog,noun", "a: line 1:", "--column"),
        ("a", b"cat\ndog\npig, cow\nhen", "a: line 3:", "--layout"),
        ("a", b"cat\nd\x1bog", "a: line 2:", "control character"),
        ("a", b"\xef\xbb\xbf\xc3\xa9t\xc3\xa9\nm\xe8re", "a: line 2:", "--encoding"),
        ("a", b"cat,1\n\"dog,2\npig,3", "a: line 2:", "never closed"),
        ("a", b"n,word\n1,cat\n2,000,dog\n3,pig", "a: line 3:", "more cells"),
        ("a", b"[\"cat\",\n7]", "a: line 2:", "not a word"),
        ("a", br#"{"a": ["x"], "b": ["y"]}"#, "a: line 1:", "--column"),
        ("a", b"<!doctype html>\n<p>Not found</p>", "a: line 1:", "markup"),
        ("a", b"// mine\nconst WORDS = [\n\"cat\",\n];", "a: line 2:", "source code"),
        ("a", b"PK\x03\x04\x14\0\x06\0\x08", "a:", "binary"),
        ("a", b"", "a:", "no words"),
        ("a --column 9", b"cat,1\ndog,2", "a: line 1:", "no column"),
        ("a --rarity-from frequency", b"cat,1\ndog,n/a\npig,2", "a: line 2:", "not a number"),
    ];
    for (how, bytes, place, remedy) in cases {
        let error = read(how, bytes).unwrap_err();
        assert!(error.starts_with(place) && error.contains(remedy), "{error}");
        assert_ne!(error.contains("--extract"), error.contains("--encoding"), "{error}");
    }
    assert!(read("a", "x".repeat(1025)).unwrap_err().contains("1,024 bytes"));
}

#[test]
fn endless_binary_input_is_refused_from_its_start() {
    let error = WordFile::decode(source("a", io::repeat(0)), None, EncodingFlag::default());
    assert!(format!("{:#}", error.err().unwrap()).contains("binary"));
}

#[test]
fn the_note_counts_entries_that_are_not_only_letters() {
    let note = |text| read("a", text).unwrap().1;
    assert!(!note("cat\nmère\nकिल").contains("--extract"));
    let marked = note("cat\ndog%\npig2\nice cream\nhen");
    assert!(marked.contains(r#"3 words with a digit, punctuation or a space ("dog%""#), "{marked}");
    assert!(marked.contains("--extract"), "{marked}");
}

#[test]
fn an_affix_file_gives_the_encoding_and_the_entries_that_are_not_words() {
    let cases: [(&[u8], &[u8]); 5] = [
        (b"SET ISO8859-2\nFORBIDDENWORD \xb1\nONLYINCOMPOUND c", b"\xb3an/x\nno/x\xb1\nx/c\nok"),
        (b"FLAG long\nFORBIDDENWORD Fw\r\nNEEDAFFIX Na", "łan/aFwb\nno/abFw\nx/Na a:\nok".as_ref()),
        (b"FLAG num\nFORBIDDENWORD 6\nONLYINCOMPOUND 36", "łan/16,3\nno/1,6\nx/36\nok".as_ref()),
        ("\u{feff}FLAG UTF-8\nFORBIDDENWORD ý".as_ref(), "łan/é\nno/éý\nok".as_ref()),
        (b"AF 2\nAF x # 1\nAF \xffw # 2\nFORBIDDENWORD w", "łan/1\nno/2\t7\nok".as_ref()),
    ];
    for (affixes, stems) in cases {
        let (source, affixes) = (source("a.dic", stems), Some(Affixes::parse(affixes)));
        let file = WordFile::decode(source, affixes, EncodingFlag::default()).unwrap();
        let (list, note) = file.read(&WordFileFlags::default()).unwrap();
        assert_eq!(list.words, vec!["łan", "ok"], "{note}");
    }
}

#[test]
fn no_bytes_panic_and_every_line_is_read_or_reported() {
    assert!(read("a", "* *\n* *\n* * cat").is_ok());
    let flags = [
        "a",
        "a.csv",
        "a --column 2",
        "a --column word",
        "a --separator space",
        "a --skip-lines 1",
        "a --rarity-from frequency",
        "a --layout hunspell",
        "a --layout lines",
        "a --layout words",
        "a --extract [a-z]+",
    ];
    let tally = Regex::new(
        r"(?:dropped|,) (\d+) (blank|skipped|comment l|count|title|header|empty|lines? |rows? )",
    )
    .unwrap();
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..5000 {
        let (how, bytes) = (random.choice(flags).unwrap(), jumble(&mut random));
        let Ok((list, note)) = read(how, &bytes) else { continue };
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n");
        assert_eq!(list.words.len(), list.rarities.len(), "{text:?}");
        assert!(list.words.iter().all(|it| !it.is_empty() && !it.contains(char::is_control)));
        if note.contains("JSON") || note.contains("a guess") {
            continue;
        }
        let reported: usize =
            tally.captures_iter(&note).map(|it| it[1].parse::<usize>().unwrap()).sum();
        let (seen, lines) = (list.words.len() + reported, text.lines().count());
        let many_a_line = note.contains("side by side") || note.contains("matches");
        assert!(seen == lines || many_a_line && seen > lines, "{how}: {text:?}: {note}");
        accepted += 1;
    }
    assert!(accepted > 1000, "{accepted}");
}
