//! The reader of query files, on small files of each shape.

use std::io::{self, Cursor, Read};

use clap::Parser;
use regex::Regex;

use super::*;
use crate::cli::input::tests::{dialect, jumble};

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    pairs: PairFlags,
}

fn rows(reader: impl Read + Send + 'static) -> Result<String> {
    rows_and_notes("a", reader).map(|(rows, _)| rows.join(" "))
}

/// Gives each pair as `begin>end`, and each bad row as `!line`. `how` is a file name, then flags.
fn rows_and_notes(how: &str, reader: impl Read + Send + 'static) -> Result<(Vec<String>, String)> {
    let (mut rows, mut notes) = (Vec::new(), Vec::new());
    let name = how.split(' ').next().unwrap().to_owned();
    let source = Source { name, size: None, reader: Box::new(reader) };
    read(source, None, &Flags::parse_from(how.split(' ')).pairs, |chunk| {
        notes.extend(chunk.notes.clone());
        for at in 0..=chunk.pairs() {
            let bad = chunk.bad_rows.iter().filter(|row| row.position == at);
            rows.extend(bad.map(|row| format!("!{}", row.line)));
            let pair = (at < chunk.pairs()).then(|| chunk.pair(at));
            let list =
                chunk.own_list.iter().map(|it| format!(":{}", Vec::from_iter(&it.1).join(",")));
            rows.extend(
                pair.map(|(begin, end)| format!("{begin}>{end}{}", String::from_iter(list))),
            );
        }
        true
    })?;
    Ok((rows, notes.join("; ")))
}

#[test]
fn every_shape_gives_the_same_pairs() {
    for text in [
        "cat dog\npig  hen",
        "cat\tdog\r\n\r\npig;hen\r",
        "# mine\n\"cat\", \"dog\"\npig,hen,\n,,",
        "id,begin,end\n#1,cat,dog\n# more, to come, later\n#x\n#2,pig,hen",
        "#,begin,end\n1,cat,dog\n2,pig,hen",
        "begin,end,\ncat,dog,easy\npig,hen,",
        "{\"From\":\"cat\",\"To\":\"dog\"}\n{\"beginWord\":\"pig\",\"endWord\":\"hen\"}",
        "\"begin\" \"end\"\n\"1\" \"cat\" \"dog\"\n\"2\" \"pig\" \"hen\"",
        "end,begin,list\ndog,cat,1\nend,begin,list\nhen,pig,2",
        "{\"begin\":\"cat\",\"end\":\"dog\",\"tags\":[\"easy\"],\"ladder\":[\"cat\"]}\npig hen",
        "'cat','dog'\n'pig','hen'",
        "begin,end,note\ncat,dog,\"a\nb,c\nd\"\npig,hen,x",
        " begin | end\n-------+----\n cat | dog\n pig | hen\n(2 rows)",
        "begin,end,url\ncat,dog,x?start=1\npig,hen,y",
        "clue,begin,end,n\n猫，ねこ,cat,dog,\n豚、ぶた,pig,hen,",
        "cat，dog\npig، hen",
        "cat -> dog\n- pig → hen",
        "title, begin, end\nWeek # 1, cat, dog\nx, pig, hen # easy",
        "target source\ndog cat\nhen pig",
        "# A tibble: 2 x 2\n begin end\n <chr> <chr>\n1 cat dog\n2 pig hen",
        "start goal\ncat dog\npig hen",
        "My puzzles\n\nbegin end\ncat dog\npig hen",
        "\u{feff}Report;\n;\nStart word;End word\ncat;dog\npig;hen",
        "id\ttarget\tsource\n\tdog\tcat\n2\then\tpig",
        "{\"end\":\"dog\",\"begin\":\"c\\u0061t\",\"id\":1}\n[\"pig\",\"hen\"]",
    ] {
        assert_eq!(rows(Cursor::new(text)).unwrap(), "cat>dog pig>hen", "{text:?}");
    }
}

#[test]
fn a_bad_row_keeps_its_place_and_spares_the_rest() {
    let cases: [(&[u8], &str); 8] = [
        (b"cat,dog\n,pig,hen", "cat>dog !2"),
        (b"('cat', 'dog')", "!1"),
        (b"dog <- cat\npig <-> hen\nc* *", "!1 pig>hen c*>*"),
        (b"cat\ncat dog\n\na b c\npig hen", "!1 cat>dog !4 pig>hen"),
        (b"begin,end\ncat,\na,b,c\n\"a,b\npig,hen", "!2 !3 !4 pig>hen"),
        (b"{\"begin\":\"cat\"}\n{\"begin\":\"a\",\"end\":\"b\"}", "!1 a>b"),
        (b"cold,warm\nsource,target", "cold>warm source>target"),
        (b"source target\nice cream,hot dog", "source>target ice cream>hot dog"),
    ];
    for (bytes, expected) in cases {
        assert_eq!(rows(Cursor::new(bytes)).unwrap(), expected);
    }
}

#[test]
fn damaged_text_and_a_very_long_line_are_refused() {
    let refusal =
        |rest: Box<dyn Read + Send>| rows(Cursor::new("a b\n").chain(rest)).unwrap_err().text;
    assert_eq!(refusal(Box::new(io::repeat(b'x'))), "line 2 is over 4 MiB long");
    assert!(refusal(Box::new(&b"m\xe8re a\n"[..])).starts_with("line 2: this is not UTF-8"));
    assert_eq!(rows(Cursor::new(format!("a {}\nc d", "x".repeat(1 << 20)))).unwrap(), "!1 c>d");
}

#[test]
fn rows_that_are_read_together_still_fit_one_request() {
    let row = format!("{},b,\"x\"\n", "a".repeat(60_000));
    let text = format!("begin,end,note\na,b,5\" disk\n{}", row.repeat(80));
    let source = Source { name: "a".into(), size: None, reader: Box::new(Cursor::new(text)) };
    let mut pairs = 0;
    let count = |chunk: Chunk| {
        assert!(chunk.words.as_slice().len() < 2 << 20);
        pairs += chunk.pairs();
        true
    };
    read(source, None, &PairFlags::default(), count).unwrap();
    assert_eq!(pairs, 81);
}

#[test]
fn a_list_that_is_given_is_used_or_its_row_is_refused() {
    for (text, expected) in [
        (r#"{"beginWord":"a","endWord":"b","wordList":["b","c"]}"#, "a>b:b,c"),
        ("a b\n{\"begin\":\"a\",\"end\":\"b\",\"word_list\":[]}\nc d", "a>b a>b: c>d"),
        (
            "Example 1:\nInput: beginWord = \"a\", endWord = \"b\", wordList = [\"b\"]\nOutput: 2",
            "a>b:b",
        ),
        (r#"startGene = "A", endGene = "C", bank = ["C"]"#, "A>C:C"),
        ("begin,end,words\na,b,\"[\"\"b\"\"]\"\na,b,\"['b']\"", "a>b:b !3"),
        ("beginWord = \"a\", endWord = \"b\",\nwordList = [\"b\"]", "!1 !2"),
        ("start = \"a\", end = \"b\", dict = [\"b\"]\n1 <= beginWord.length <= 10", "a>b:b"),
        ("beginWord = \"a\", endWord = \"b\"", "!1"),
        ("begin,end,words\na,b,c d b", "!2"),
        ("begin,end,allowed\na,b,\"[\"\"b\"\"]\"", "!2"),
        ("beginWord = 'a', endWord = 'b', wordList = ['b']", "!1"),
        (r#"{"begin":"a","end":"b","wordList":"b c"}"#, "!1"),
        (r#"{"begin":"a","end":"b","allowed":["b"]}"#, "!1"),
        (r#"{"begin":"a","end":"b","inlineList":{"words":["b"]}}"#, "!1"),
        (r#"["a","b",["b"]]"#, "!1"),
        (r#""a", "b", ["b"]"#, "!1"),
        ("\"a\"\n\"b\"\n[\"b\"]", "!1 !2 !3"),
    ] {
        assert_eq!(rows(Cursor::new(text)).unwrap(), expected, "{text}");
    }
}

#[test]
fn a_read_may_end_anywhere() {
    let bytes = "cat dog\r\nmère père\r\nodd\r\n".as_bytes();
    for (bytes, expected) in [
        (bytes, "cat>dog mère>père !3"),
        (b"begin,end,note\na,b,\"x\nc,d\ny\"\ne,f,z\n", "a>b e>f"),
        (b"Input:\nbeginWord = \"a\", endWord = \"b\", wordList = [\"b\"]\n", "a>b:b"),
    ] {
        for cut in 0..bytes.len() {
            let input = Cursor::new(&bytes[..cut]).chain(Cursor::new(&bytes[cut..]));
            assert_eq!(rows(input).unwrap(), expected, "cut at {cut}");
        }
    }
}

#[test]
fn flags_say_where_the_words_are() {
    for (how, text) in [
        ("a --end hen", "cat\n# mine\npig"),
        ("a --end hen", "* cat\n* pig"),
        ("a --end hen", "cat 猫、ねこ\npig 豚、ぶた"),
        ("a --end hen", "cat,5\npig 3"),
        ("a --end hen", "count\tword\n5\tcat\n3\tpig"),
        ("a --end hen", "word count\ncat 5\npig 3"),
        ("a.csv --end hen", "Word\ncat\npig"),
        ("a --end hen", "{\"begin\":\"cat\"}\n{\"word\":\"pig\",\"n\":1}"),
        ("a --end hen --begin-column 2", "#1,cat\n#2,pig"),
        ("a --end hen --begin-column guess", "guess\ncat\npig"),
        ("a --begin-column clue --end-column 3", "Week one\n\nday,clue,to\n1,cat,hen\n2,pig,hen"),
        ("a --begin-column 3 --end-column 1", "hen,x,cat\nhen,,pig"),
        ("a --begin-column 2", "hen cat\nhen pig"),
        ("a --end-column answer", "answer;n;start\nhen;1;cat\nhen;2;pig"),
        ("a --begin-column a", "{\"b\":\"hen\",\"a\":\"cat\"}\n{\"a\":\"pig\",\"b\":\"hen\"}"),
    ] {
        let (rows, _) = rows_and_notes(how, Cursor::new(text)).unwrap();
        assert_eq!(rows, ["cat>hen", "pig>hen"], "{how}: {text:?}");
    }
}

#[test]
fn a_refusal_about_columns_lists_them() {
    for how in ["a --begin-column nope --end-column 3", "a --begin-column 4", "a --end-column 3"] {
        let error = rows_and_notes(how, Cursor::new("day,clue,answer\n1,cat,hen")).unwrap_err();
        assert!(format!("{error:#}").contains(r#"1 "day": "1", 2 "clue": "cat""#), "{error}");
    }
}

#[test]
fn numbers_beside_words_and_half_a_header_are_asked_about() {
    for text in [
        "cat,5\npig,3",
        "word,count\ncat,5",
        "17 cat",
        "id,end\nx,cat",
        "0,1\ncat,dog",
        "V1,V2\ncat,dog",
        "a|b\n---\ncat|dog",
    ] {
        let refusal = rows(Cursor::new(text)).unwrap_err().text;
        assert!(refusal.contains("--begin-column") && refusal.contains("--end WORD"), "{refusal}");
    }
    assert_eq!(rows(Cursor::new("1033 8179\n1234 1299")).unwrap(), "1033>8179 1234>1299");
}

#[test]
fn a_table_in_any_dialect_gives_its_pairs_or_none_until_its_columns_are_named() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let names =
            random.choice([["begin", "end"], ["Start", "Goal"], ["clue", "answer"]]).unwrap();
        let table = dialect(&mut random, &names);
        let pairs = |[a, b]: [usize; 2]| {
            Vec::from_iter(
                table.words[a].iter().zip(&table.words[b]).map(|(a, b)| format!("{a}>{b}")),
            )
        };
        let read = |how: &str| rows_and_notes(how, Cursor::new(table.text.clone())).map(|it| it.0);
        let mut found = read("a").unwrap_or_default();
        // With no known names, two columns are read in their order, and so is an unknown header.
        found.retain(|row| !row.starts_with('!') && !row.contains("clue"));
        let is_named = table.has_header && names[0] != "clue";
        assert!(
            found == pairs([0, 1]) || !is_named && (found.is_empty() || found == pairs([1, 0])),
            "{}{found:?}",
            table.text
        );
        let how = format!("a --begin-column {} --end-column {}", table.flags[0], table.flags[1]);
        assert_eq!(read(&how).unwrap(), pairs([0, 1]), "{}", table.text);
    }
}

#[test]
fn far_down_a_file_each_line_reads_as_it_does_near_the_top() {
    let mut random = fastrand::Rng::with_seed(1);
    for (header, row) in [
        ("", "B E"),
        ("", r#"{"end": "E", "id": N, "begin": "B"}"#),
        ("id,end,begin\n", "N,E,B"),
        ("begin;end\n", "\"B\"; E"),
    ] {
        let fill =
            |[b, e, n]: [&str; 3]| row.replace('B', b).replace('E', e).replace('N', n) + "\n";
        let read = |count, last: &str| {
            let text = format!("{header}{}{last}", fill(["cat", "wolf", "7"]).repeat(count));
            let rows = rows_and_notes("a", Cursor::new(text)).unwrap().0;
            Vec::from_iter(
                rows[count..].iter().map(|it| it.trim_end_matches(char::is_numeric).to_owned()),
            )
        };
        for _ in 0..100 {
            let cells = ["hen", "é1", "", "a b", "a,b", "#a", "\"", "[]"];
            let [begin, end] = [(); 2].map(|()| random.choice(cells).unwrap());
            let last = fill([begin, end, "12"]) + header;
            assert_eq!(read(150, &last), read(20, &last), "{last}");
        }
    }
}

#[test]
fn no_bytes_panic_and_every_line_is_read_or_reported() {
    let flags =
        ["a", "a.csv --end hen", "a --begin-column 2", "a --begin-column word --end-column 1"];
    let tally = Regex::new(r"(\d+) (blank|comment|header|empty|title|remark)").unwrap();
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..3000 {
        let (how, bytes) = (random.choice(flags).unwrap(), jumble(&mut random));
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n");
        let Ok((rows, notes)) = rows_and_notes(how, Cursor::new(bytes)) else { continue };
        if text.matches('"').count() > 1 {
            continue;
        }
        let skipped: usize =
            tally.captures_iter(&notes).map(|it| it[1].parse::<usize>().unwrap()).sum();
        let seen = rows.len() + skipped;
        assert_eq!(seen, text.lines().count(), "{how}: {text:?}: {notes}");
        accepted += 1;
    }
    assert!(accepted > 1000, "{accepted}");
}
