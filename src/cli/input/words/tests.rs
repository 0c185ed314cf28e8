//! The reader of word files, on small files of each shape.

use std::io::{self, Cursor, Read, Write};

use clap::Parser;
use encoding_rs::{SHIFT_JIS, WINDOWS_1252};
use flate2::{Compression, write::GzEncoder};
use regex::Regex;

use super::*;
use crate::cli::input::tests::{dialect, jumble};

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
    let result = read_source(source, None, &flags);
    result.map(|(words, note)| (words, note.to_string())).map_err(|refusal| refusal.to_string())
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
        ("a.txt", "Farm Words(2020)\ncat\ndog\npig"),
        ("a.txt", "#-----\n#!one\n#!two\n#!three\n#-----\ncat\ndog\npig"),
        ("a.txt --extract ^\\w+$", "cat \ndog\t\n indented\npig"),
        ("a.txt", "\"cat\" # a pet\n\"dog\"\n\"pig\""),
        ("a.txt --extract ^[a-z]+", "cat%\n\ndog=\n# pets\npig"),
        ("a.ts --extract '(\\w+)'|\"(\\w+)\"", "const A = [\n 'cat', \"dog\",\n 'pig' ]"),
        ("a.txt --extract [a-z]*$", "1cat\r\n2dog\r\n3pig\r\n"),
        ("a.csv", "hex,word\n#f00,cat\n# more pets, later\n#0f0,dog\n#no\n#3,pig"),
        ("a.csv", "#,word,kind\n1,cat,pet\n2,dog,pet # or not\n3,pig,food"),
        ("a.csv", "note,word\nitem # 1,cat\n\"two\n# lines\",dog\nx,pig"),
        ("a.csv --column 2", "#f00,cat\n#0f0,dog\n#00f,pig"),
        ("a.csv", "#word,count\ncat,1\n# cow,2\ndog,3\npig,4"),
        ("a.txt", "CAT a pet, or a word [n -S]\nDOG to follow [v]\nPIG a hog, or a term"),
        ("a.txt", "   word  freq\n0   cat   NaN\n1   dog     2\n2   pig     3"),
        ("a.txt", "cat 9 n\ndog 8 n\npig 7 n"),
        ("a.tsv", "cat\ta pet, small\ndog\ta friend\npig\ta hog"),
        ("a.csv --column 1", "0,1\ncat,5\ndog,4\npig,3"),
        ("a.csv --column 1", "word,note\ncat,a pet, small\ndog,a pal\npig,food"),
        ("a.txt --skip-lines 1", "word\ncat    5\ndog    4\npig    3"),
        ("a.txt --column 1", "cat: a pet\ndog: a friend\npig: on farms"),
        ("a.txt --extract ^\\S+", "cat kind of pet\ndog friend for life\npig farm animal"),
        (
            "a.json --column data",
            r#"{"columns": ["w", "n"], "data": [["cat", 1], ["dog", 2], ["pig", 3]]}"#,
        ),
        ("a.txt", " word \n------\n cat\n dog\n pig\n(3 rows)"),
        ("a.txt", "cat dog  pig"),
        ("a.txt", "'cat', \"dog\", pig,"),
        ("a.txt", "\"cat\",\n\"dog\",\n\"pig\""),
        ("a.txt", "1. cat\n2. dog\n3. pig"),
        ("a.txt", "     12 cat\n      7 dog\n      1 pig"),
        ("a.txt", "word count\ncat 1,200\ndog 7\npig 1"),
        ("a.txt --layout words", "cat dog\npig"),
        ("a.txt --skip-lines 1", "Animals\ncat\ndog\npig"),
        ("a.md", "| word | n |\n|---|---|\n| cat | 1 |\n| dog | 2 |\n| pig | 3 |"),
        ("a.csv", "Word\ncat\n\"dog\"\npig"),
        ("a.csv", "Farm report,\n,\nword,count\ncat,1\ndog,2\npig,3\n,"),
        ("a.csv", "sep=;\nWort;Anzahl\ncat;1,5\ndog;2\npig;3"),
        (
            "a.csv --column word --skip-lines 1",
            "Details,Values\nkind,word\npet,cat\npet,dog\nfood,pig",
        ),
        ("a.csv", "note,word\n\"two\nlines\",cat\n \"a, b\", dog\n,pig"),
        ("a.csv --column 2", "pet,cat\npet,dog\nfood,pig"),
        ("a.csv --column Animal", "kind,animal\npet,cat\npet,dog\nfood,pig"),
        ("a.tsv --skip-non-letters", "1\tcat\t9\n2\t\"\t8\n3\tdog\t7\n4\tpig\t6"),
        ("a.json", r#"["cat", "dog", "pig"]"#),
        ("a.json", r#"{"title": "farm", "words": ["cat", "dog", "pig"]}"#),
        ("a.json --column b", r#"{"a": ["cow"], "b": ["cat", "dog", "pig"]}"#),
        ("a.json --layout keys", r#"{"cat": ["x"], "dog": ["y"], "pig": []}"#),
        ("a.jsonl", "{\"word\":\"cat\"}\n{\"word\":\"dog\"}\n{\"word\":\"pig\"}"),
        ("a.dic", "3\n\tA licence\ncat/SM\ndog po:noun\npig/S\tst:pig"),
        ("a.dic", "3\ncat\ndog\npig"),
        ("words.dat", "* File \"words.dat\" from\n* more\ncat*2,3\ndog 1\npig\n* End"),
        ("a.txt --skip-proper-nouns --skip-non-letters", "Aaron\ncat\ncat's\ndog\npig"),
        ("a.csv", "gloss,word,pos\n猫，ねこ,cat,\n犬、いぬ,dog,\nخنزير، حلوف,pig,"),
        ("a.txt --column word", "gloss word\n猫，ねこ cat\n犬、いぬ dog\n豚、ぶた pig"),
        ("a.txt --column 1", "cat 猫，ねこ\ndog 犬、いぬ\npig 豚、ぶた"),
        ("a.txt", "cat，a pet\ndog，a good friend\npig，a hog"),
        ("a.txt", "cat، dog ، pig"),
        ("a.txt", "cat、dog,pig"),
        ("a.txt --column 2", "#a:1\n#b:2\n#c:3\n#d:4\nx\tcat\ny\tdog\nz\tpig"),
        ("a.csv", "note, word\nlot # 1, cat\nlot // 2, dog\nx, pig # a hog"),
        ("a.csv --column word", "word,note\ncat,a pet\ndog,a pal, loyal\npig,food"),
        ("a.txt --column word", "word: count\ncat: 3\ndog: 2\npig: 1"),
        ("a.txt", "CAT 9 lives in fur\nDOG 1. a pet 2. to follow\nPIG 1. a hog 2. to gorge"),
        ("a.yml", "---\n- cat\n- \"dog\"\n- pig # a hog"),
        ("a.md", "• cat\n• dog\n• pig"),
        ("a.md", "- [ ] cat\n- [ ] dog\n- [ ] pig"),
        ("a.txt", "cat -> 5\ndog -> 4\npig -> 3"),
        ("a.txt", "# A tibble: 3 x 2\n word n\n <chr> <dbl>\n1 cat 5\n2 dog 4\n3 pig 3"),
        ("a.dic", "3\ncat/S\n a remark\ndog\npig"),
        ("a.txt --keep-lengths 3,5-6", "at\ncat\ndog\ngoat\npig"),
    ] {
        assert_eq!(words(how, text).to_lowercase(), "cat|dog|pig", "{how}: {text:?}");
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
        ("a.txt", "cat\nice cream\ndog", "cat|ice cream|dog"),
        ("a.txt --column 1", "cat,noun\nword,noun\ngo,verb", "cat|word|go"),
        ("a.csv", "cup of tea,5\npint of milk,7", "cup of tea|pint of milk"),
        ("a.tsv --column 1", "cord\tcable\nword\tterm\nward\tguard", "cord|word|ward"),
        ("a.csv", "word\n#tag\n# a comment\ncat", "#tag|cat"),
        ("a.txt --layout lines", "#tag\nc# or f# // x", "#tag|c# or f# // x"),
        ("a.txt --layout words", "# mine\n#a #b", "#a|#b"),
        ("a.txt --layout lines", "a,b\nc d", "a,b|c d"),
        ("a.txt", "- cat", "cat"),
        ("a.txt", "ice cream、cat、dog", "ice cream|cat|dog"),
        ("a.dic", "2\nand\\/or/X\nice cream/S", "and/or|ice cream"),
    ] {
        assert_eq!(words(how, text), expected, "{how}: {text:?}");
    }
}

#[test]
fn text_is_utf_8_unless_a_mark_or_a_flag_says_otherwise() {
    for (encoding, text) in [(WINDOWS_1252, "a\nbébé\nmère"), (SHIFT_JIS, "a\nことば\nねこ")]
    {
        let bytes = encoding.encode(text).0;
        assert!(words("a", &bytes).starts_with("line 2: this is not UTF-8"));
        assert_eq!(
            words(&format!("a --encoding {}", encoding.name()), &bytes),
            text.replace('\n', "|")
        );
    }
    assert!(
        words("a --encoding shift_jis", b"a\n\x82\n").starts_with("line 2: this is not Shift_JIS")
    );
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<_> = "\u{feff}bébé\r\nmère".encode_utf16().flat_map(order).collect();
        assert_eq!(words("a --encoding koi8-r", &bytes), "bébé|mère");
        assert!(words("a", &bytes[2..]).contains("--encoding"));
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(&bytes).unwrap();
        assert_eq!(words("a.gz", gzip.finish().unwrap()), "bébé|mère");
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
        ("frequency", "a,9\nA,8\nb,7", [0, 1, 1]),
        ("frequency", "word,freq\na,#N/A\nb,\nc,-1", [1, 1, 0]),
        ("frequency", "0,a,5\n1,b,9\n2,c,NA", [1, 0, 2]),
        ("rank", "rank,word\n3,a\n1,b\n2,c", [2, 0, 1]),
        ("frequency --extract w=(.),f=(\\d+)", "w=a,f=1\nw=b,f=9\nw=c,f=5", [2, 0, 1]),
        ("frequency", r#"{"a": 2.125, "b": 9, "c": 5}"#, [2, 0, 1]),
        ("n", r#"[{"word":"a","n":2.125},{"word":"b","n":9},{"word":"c","n":5}]"#, [2, 0, 1]),
        ("frequency", r#"[["a", 2.125], ["b", 9], ["c", 5]]"#, [2, 0, 1]),
        ("frequency", "a,2.5e3\nb,9000\nc,5000", [2, 0, 1]),
        ("frequency", "a;2,5E3\nb;9000\nc;5000", [2, 0, 1]),
        ("frequency", "a,2.25%\nb,9%\nc,5%", [2, 0, 1]),
        ("frequency", "a,-0.125\nb,-2\nc,-1", [0, 2, 1]),
        ("frequency", "word,count\na,#DIV/0!\nb,#\nc,5", [1, 1, 0]),
        ("frequency", r#"{"a": 1, "b": 9, "c": 5}"#, [2, 0, 1]),
    ] {
        let (list, _) = read(&format!("a --rarity-from {source}"), text).unwrap();
        assert_eq!(list.rarities, expected, "{text:?}");
    }
}

#[test]
fn what_is_not_certain_is_refused_with_its_cause_and_a_flag() {
    for (how, text, cause, flag) in [
        ("a --column 1", "cat n 9\nice cream n 4\ndog n 2", "line 2:", "--extract"),
        ("a", "word pos count\ncat n 9\nice cream n 4", "line 3:", "--extract"),
        ("a", "n,word\n1,cat\n2,000,dog\n3,pig", "line 3:", "--extract"),
        ("a", "word\tnote\ncat\t\"two\nlines\"", "line 3:", "--extract"),
        ("a", "word,n\ncat,1\ntotal,1", "totals", "delete it"),
        ("a", "0  cat\n1  dog\n2  pig\ndtype: str", "line 4:", "--extract"),
        ("a", "word = cat\nn = 1\nword = dog\nn = 2", r#"2 "=""#, "--extract"),
        ("a", "cord term ward\n1 2 3", r#"2 "term": "2""#, "--column"),
        ("a", "('cat', 1)\n('dog', 2)", "source code", "--extract"),
        ("a", "cat,1\ndog,2\nTotal,3", "totals", "delete it"),
        ("a", "cat,1\n\"dog,2\npig,3", "line 2:", "never closed"),
        ("a", "New York City, NY\nSalt Lake City, UT", r#"2 "NY""#, "--column"),
        ("a", "cord\tcable\nword\tterm\nward\tguard", r#"1 "cord", 2 "cable""#, "--column"),
        ("a", "Tier;Anzahl\ncat;1\ndog;2", r#"1 "Tier": "cat""#, "--column"),
        ("a", "lemma,token\nbe,was\ngo,went", r#"2 "token": "was""#, "--column"),
        ("a", "00,0.1,low\n01,0.5,mid\n10,0.4,top", r#"1 "00""#, "--column"),
        ("a", "word,0\ncat,5\ndog,4", r#"1 "word""#, "--column"),
        ("a", "word note\ncat a pet\ndog a pal", r#"2 "word": "a""#, "--column"),
        ("a --column word", "word\ncat    5\ndog    4", r#"2 "word": "5""#, "--column"),
        ("a", "count\n1200\n7", r#"1 "count""#, "--column"),
        ("a", "big cat\nfat cat\nold cat", r#"2 "cat""#, "--layout lines"),
        ("a", "Farm animals\ncat\ndog", "line 1:", "--skip-lines"),
        ("a", "cat\ndog\npig, cow\nhen", "line 3:", "--layout"),
        ("a", "cat\nd\x1bog", "line 2:", "control character"),
        ("a", "<!doctype\nhtml>", "markup", "--extract"),
        ("a", "[\"cat\",\n7]", "line 2:", "not a word"),
        ("a", r#"[{"name": "cat"}]"#, r#"1 "name": "cat""#, "--column"),
        ("a", r#"{"a": ["x"], "b": ["y"]}"#, r#"2 "b""#, "--column"),
        ("a", r#"{"cat": {"n": 1}, "dog": {"n": 2}}"#, r#"1 "cat""#, "--layout keys"),
        ("a", r#"{"r1": "cat", "r2": "dog"}"#, r#"1 "r1""#, "--layout keys"),
        ("a", r#"words = ["cat","dog"]"#, "never closed", "--extract"),
        ("a", "k ae t\nk ih t", r#"1 "k""#, "--letter-separator"),
        ("a", "", "no words", "--extract"),
        ("a --column 9", "cat,1\ndog,2", "no column", r#"1 "cat""#),
        ("a --rarity-from frequency", "word,x,y\ncat,1,2", r#"2 "x""#, "--rarity-from"),
        ("a --rarity-from frequency", "1,cat\n2,dog", "no column holds", "--rarity-from"),
        ("a --layout keys --rarity-from n", r#"{"cat": {"n": 1}}"#, "frequency", "no number"),
        ("a --rarity-from 2", "cat,1\ndog,5k\npig,2", r#""5k""#, "no number"),
        ("a --column word --rarity-from n", "word,n\ncat,1,200\ndog,7", "line 2:", "more cells"),
        ("a", r#"{"title": "My farm", "animals": "cat dog"}"#, r#"2 "animals""#, "--extract"),
        ("a --column word", "word: cat\nn: 5\n\nword: dog\nn: 4", "field", "--extract"),
        ("a --column word", "word\tcat\nn\t5\n\nword\tdog\nn\t4", "field", "--extract"),
        ("a --column word", "word = cat\npos = n", "field", "--extract"),
        ("a", "# mine\n[\"cat\"]", "not valid JSON", "line 1"),
    ] {
        let error = read(how, text).unwrap_err();
        assert!(error.contains(cause) && error.contains(flag), "{text:?}: {error}");
    }
    assert!(read("a", "x".repeat(1025)).unwrap_err().contains("1,024 bytes"));
}

#[test]
fn a_refusal_names_only_flags_that_can_read_the_file() {
    let flag = Regex::new("--[a-z-]+").unwrap();
    let source = format!("const A = [{}];", "\"cat\", ".repeat(200));
    for (how, text, expected) in [
        ("a", "word,pos\ncat,n\ndog,n, v\npig,n", "--column --extract"),
        ("a", "pos,word\nn,cat\nn, v,dog\nn,pig", "--extract"),
        ("a --column pos", "word,pos\ncat,n\ndog,n, v\npig,n", "--extract"),
        ("a", "cat 9\nice cream 8\ndog 7\npig 6", "--extract"),
        (
            "a",
            "Farm counts\nby year\ncat,9\ndog,7\npig,6",
            "--column --skip-lines --layout --extract",
        ),
        ("a", "- cat\n- ice cream\n- dog", "--extract"),
        ("a", ">s1 left arm\nGATT\nACA\n>s2 right arm\nCAT", "--extract"),
        ("a", "word: cat\nn: 5\nword: dog\nn: 4", "--extract"),
        ("a", r#"{"words": "cat dog"}"#, "--extract"),
        ("a", "pets:\n- cat\n- dog", "--skip-lines --extract"),
        ("a", "var a = [\n'cat', 'dog',\n'pig', 'hen',\n]", "--extract"),
        ("a", &source, "--extract"),
    ] {
        let error = read(how, text).unwrap_err();
        let mut named = Vec::from_iter(flag.find_iter(&error).map(|it| it.as_str()));
        named.dedup();
        assert_eq!(named.join(" "), expected, "{error}");
    }
}

#[test]
fn a_line_reads_the_same_in_a_file_of_any_size() {
    for (entry, line, is_read) in [
        ("cat\n", "2,4-D", true),
        ("cat\n", "dog 5", false),
        ("cat\n", "dog,5", false),
        ("- cat\n", "ice cream", false),
    ] {
        for count in [5, 5000] {
            let last =
                read("a", entry.repeat(count) + line).ok().map(|it| it.0.words[count].to_owned());
            assert_eq!(last.as_deref(), is_read.then_some(line), "{line} after {count}");
        }
    }
}

#[test]
fn the_keys_of_a_dictionary_are_its_words() {
    let entries = Vec::from_iter((0..100).map(|at| format!(r#""w{at}": "a word""#)));
    let (list, _) = read("a", format!("{{{}}}", entries.join(","))).unwrap();
    assert_eq!((list.words.len(), &list.words[99]), (100, "w99"));
}

#[test]
fn the_note_counts_missing_frequencies() {
    let (_, note) = read("a --rarity-from n", "word,n\ncat,many\ndog,4\npig,").unwrap();
    assert!(note.contains("ranked 2 with no frequency last"), "{note}");
}

#[test]
fn a_forbidden_word_stays_out_unless_it_was_listed_before() {
    let affixes = Affixes::parse(b"NEEDAFFIX n\nFORBIDDENWORD f").unwrap();
    let source = source("a.dic", &b"cat\ncat/f\ndgo/nf\ndgo\ndgo/S\npig/n\npig"[..]);
    let (list, _) = read_source(source, Some(affixes), &WordFileFlags::default()).unwrap();
    assert_eq!(list.words, vec!["cat", "pig"]);
}

#[test]
fn the_work_for_each_stem_is_limited() {
    let parse = |rules: String| Affixes::parse(format!("NEEDAFFIX n\n{rules}").as_bytes());
    assert!(parse("SFX a 0 0 x\n".repeat(2000)).is_ok());
    assert!(parse((0..2000).map(|at| format!("SFX a 0 0 x{at}\n")).collect()).is_err());
    assert!(parse(format!("AF {}", "a".repeat(5000))).is_err());
}

#[test]
fn endless_input_is_refused_early() {
    for (byte, cause) in [(0, "not UTF-8"), (b'a', "16 MiB"), (b'\n', "blank lines")] {
        let refusal = read_source(source("a", io::repeat(byte)), None, &WordFileFlags::default());
        assert!(refusal.err().unwrap().text.contains(cause), "{cause}");
    }
}

#[test]
fn a_table_in_any_dialect_gives_its_words_or_is_refused_until_its_column_is_named() {
    let (mut random, mut unasked) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..3000 {
        let name = random.choice(["word", "Lemma", "item"]).unwrap();
        let table = dialect(&mut random, &[name]);
        let (text, expected) = (&table.text, table.words[0].join("|"));
        match read("a.csv", text) {
            // Nothing can tell an unknown header above text from a row, so the note quotes it.
            Ok((list, note)) if table.has_header && &list.words[0] == name => {
                assert!(
                    name == "item" && note.contains("the first row") && note.contains("--column"),
                    "{text}{note}"
                );
            }
            Ok(_) => {
                assert_eq!(words("a.csv", text), expected, "{text}");
                unasked += 1;
            }
            Err(refusal) => assert!(refusal.contains("--column"), "{text}{refusal}"),
        }
        assert_eq!(words(&format!("a.csv --column {}", table.flags[0]), text), expected, "{text}");
    }
    assert!(unasked > 1200, "{unasked}");
}

#[test]
fn the_note_counts_entries_that_are_not_only_letters() {
    let note = |text| read("a", text).unwrap().1;
    assert!(!note("cat\nmère\nकिल").contains("--extract"));
    assert!(note("word\ncat").contains(r#"the first row, "word""#));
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
        let (source, affixes) = (source("a.dic", stems), Affixes::parse(affixes).unwrap());
        let (list, note) = read_source(source, Some(affixes), &WordFileFlags::default()).unwrap();
        assert_eq!(list.words, vec!["łan", "ok"], "{note}");
    }
}

#[test]
fn a_stored_letter_is_converted_only_once() {
    let affixes = Affixes::parse("OCONV 2\nOCONV ĳ ij\nOCONV j y".as_bytes()).unwrap();
    let source = source("a.dic", "wĳn\nja".as_bytes());
    let (list, _) = read_source(source, Some(affixes), &WordFileFlags::default()).unwrap();
    assert_eq!(list.words, vec!["wijn", "ya"]);
}

#[test]
fn no_bytes_panic_and_every_line_is_read_or_reported() {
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
        if note.contains("JSON") || text.matches('"').count() > 1 {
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
