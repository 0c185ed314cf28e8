//! Files whose structure could pass for words, and query files whose columns could be swapped.

use std::io::Write;

use serde_json::json;

use crate::binary::{Folder, Ran};

/// Runs `measure`, which lists the words that it reads from `text`.
fn read(folder: &Folder, name: &str, text: &str, flags: &str) -> Ran {
    folder.write(name, text);
    folder.run(format!("measure --words {name} --format jsonl {flags}").trim())
}

fn words(ran: &Ran) -> String {
    Vec::from_iter(ran.json().iter().map(|row| row["word"].as_str().unwrap())).join(" ")
}

#[test]
fn a_document_is_refused_with_advice_that_leads_to_its_words() {
    let folder = Folder::new();
    let (single, double) = (r"'(\w+)'", r#""(cat|dog)""#);
    for (text, pattern) in [
        ("['cat','dog']", single),
        ("import x\n\nWORDS = (\n'cat',\n'dog',\n)\nprint(WORDS)", single),
        ("INSERT INTO t VALUES ('cat');\nINSERT INTO t VALUES ('dog');", single),
        ("[ \"cat\"\n  \"dog\"\n]", double),
        ("c(\"cat\", \"dog\")", double),
        (r#"{"base":"x","data":{"items":["cat","dog"]}}"#, double),
        (r#"{"en":{"items":["cat"]},"de":{"items":["dog"]}}"#, double),
        (r#"{"data":{"cat":1,"dog":2}}"#, double),
        (r#"{"tags":["x"],"data":{"items":["cat","dog"]}}"#, double),
        ("#{\"cat\"\n  \"dog\"}", double),
        ("WORDS=(cat dog)", "cat|dog"),
        ("words: [cat, dog]", "cat|dog"),
        ("W = \"\"\"\ncat\ndog\n\"\"\".split()", "^[a-z]+$"),
        ("- word: cat\n  n: 1\n- word: dog\n  n: 2\n- word: cat\n  n: 3", r"word:.(\w+)"),
        (r#"{"0":"cat","1":"dog"}"#, double),
        ("@r1\ncat\n+\nIIF\n@r2\ndog\n+r2\n#IF", "^[a-z]+$"),
        (">one\ncat\n>two\ndog", "^[^>].*"),
        ("<list>\n<w>cat</w>\n<w>dog</w>\n</list>", r">(\w+)<"),
    ] {
        let refused = read(&folder, "a", text, "");
        refused.fails_with("--extract");
        assert_eq!(words(&read(&folder, "a", text, &format!("--extract {pattern}"))), "cat dog");
    }
}

#[test]
fn symbols_and_quotation_marks_in_words_are_kept() {
    let folder = Folder::new();
    for (text, flags, expected) in [
        ("@b\nk{t\n{p\nb}", "--layout lines", "@b b} k{t {p"),
        ("a\nb\n+\nc\n>\nd\n]\ne\nf\ng\nh", "", "+ > ] a b c d e f g h"),
        ("\"ka\t\"kas\n\"da\t\"das", "--column 1", "\"da \"ka"),
        ("word\tlemma\n\"\t\"\n\"a\"\"b\"\tx\n\"c\"d\tx", "", "\" \"c\"d a\"b"),
        ("</s> 9\ncat 5\ndog 3", "", "</s> cat dog"),
        ("cat\t<b>a</b> pet\ndog\ta friend", "", "cat dog"),
        (r#"{"cat":"a pet","dog":null}"#, "--layout keys", "cat dog"),
        ("A notice.\n* Another.\n* File \"words.dat\" of\ncolds*2,1\nwards", "", "colds wards"),
    ] {
        assert_eq!(words(&read(&folder, "a", text, flags)), expected, "{text:?}");
    }
}

#[test]
fn a_stem_that_needs_an_affix_is_a_word_only_if_one_adds_nothing() {
    let folder = Folder::new();
    let affixes = "NEEDAFFIX n\nONLYINCOMPOUND o\nSFX e Y 1\nSFX e 0 en .\nSFX z Y 1\n\
                   SFX z 0 0 [^x]\nSFX k Y 2\nSFX k 0 0/o .\nSFX k 0 0/n .\nPFX p Y 1\nPFX p 0 0/e .";
    folder.write("a.aff", affixes);
    let stems = "7\na/e\nb/ne\nc/nk\nd/nz\nx/nz\nf/np\ng/n\ng";
    assert_eq!(words(&read(&folder, "a.dic", stems, "")), "a d f g");
}

#[test]
fn an_affix_may_give_its_stem_back_and_a_stored_letter_is_spelled_out() {
    let folder = Folder::new();
    let affixes = "NEEDAFFIX n\nSFX v Y 1\nSFX v er er/x [^g]er\nOCONV 2\nOCONV ĳ ij\nOCONV ' ’";
    folder.write("a.aff", affixes);
    let stems = "5\naimer/nv\nmanger/nv\nfinir/nv\nwĳn\nl'eau";
    assert_eq!(words(&read(&folder, "a.dic", stems, "")), "aimer l'eau wijn");
}

#[test]
fn a_file_to_measure_takes_a_column_and_keeps_others() {
    let folder = Folder::new();
    folder.write("a.csv", "item,delta\nhot,-2\ncog,-2+3");
    folder.write("list.csv", "item,n\nhot,1\ndot,2");
    for (flags, rows) in [
        ("a.csv --keep-columns delta --words words.txt", "-2\thot\t2 '-2+3\tcog\t2"),
        ("a.csv --words list.csv", "hot\t1 cog\t0"),
        ("words.txt --words list.csv", "hot\t1 dot\t1"),
    ] {
        let out = folder.run(&format!("measure --column item {flags}")).ok();
        let starts = out.lines().zip(rows.split(' ')).filter(|(line, row)| line.starts_with(row));
        assert_eq!(starts.count(), 2, "{flags}: {out}");
    }
    folder.run("measure words.txt --keep-columns delta").fails_with("no column");
}

#[test]
fn the_note_counts_the_entries_that_case_merges() {
    let (folder, text) = (Folder::new(), "so\nSo\nSO\nSo\nZo\nso");
    assert!(read(&folder, "a", text, "").err.contains("keep apart 2 that"));
    assert!(!read(&folder, "a", text, "--keep-case").err.contains("apart"));
    assert!(!read(&folder, "a", "CAT\nDOG\nCAT", "").err.contains("apart"));
}

#[test]
fn a_count_between_a_word_and_its_tag_is_its_frequency() {
    let folder = Folder::new();
    folder.write("a", "cat 9 n\ncot 70 n\ncut 8 v\ndot 1 n");
    let ran = folder.run("check cat --end dot --words a --rarity-from frequency --max-rarity 0");
    assert!(ran.ok().contains("cot"));
}

#[test]
fn advice_names_only_flags_that_apply_to_the_file() {
    let folder = Folder::new();
    folder.write("table", "cord\tcable\nward\tguard");
    folder.write("marked", "cold%\nCold%");
    folder.write("binary", [0, 1, 2, 3, 4, 5]);
    for command in ["matrix", "solve cold warm --avoid-file", "puzzles --length 3 --used-file"] {
        for file in ["table", "marked", "binary"] {
            let said = folder.run(&format!("{command} {file}")).err.replace("--seed", "");
            let takes_encoding = command == "matrix" && file == "binary";
            assert_eq!(said.matches("--").count(), usize::from(takes_encoding), "{said}");
        }
    }
    let ran = folder.run("solve hit cog --words words.txt --rarity-file table");
    assert!(!ran.err.contains("--"), "{ran:?}");
    ran.fails_with("name the column of words");
}

#[test]
fn a_header_counts_however_slowly_it_arrives() {
    let folder = Folder::new();
    for title in [&["Weekly,Report"][..], &["Weekly,Report", "Made,Today"]] {
        let mut batch = folder.spawn("batch --length-only");
        let (mut input, mut answers) = (batch.0.stdin.take().unwrap(), batch.lines());
        for line in title {
            writeln!(input, "{line}").unwrap();
            answers.next().unwrap();
        }
        writeln!(input, "\nend,begin\nwarm,cold").unwrap();
        assert_eq!(answers.next().unwrap(), "cold\twarm\t5");
    }
}

#[test]
fn a_header_is_noted_once_and_can_be_denied() {
    let folder = Folder::new();
    folder.write("a", "last,first\ncold,cord");
    let guessed = folder.run("batch a --length-only");
    assert_eq!(guessed.err.matches("last,first").count(), 1, "{guessed:?}");
    assert!(guessed.err.contains("--no-header"), "{guessed:?}");
    let denied = folder.run("batch a --length-only --no-header").ok();
    assert!(denied.starts_with("last\tfirst\t0") && denied.ends_with("cold\tcord\t2\n"));
}

#[test]
fn kept_columns_go_with_every_row_and_stay_text() {
    let folder = Folder::new();
    let run = |flags: &str| folder.run(&format!("batch a --length-only --keep-columns {flags}"));
    folder.write("a", "id,begin,note,end\n7,cold,\"=1,2\",warm\n8,cat\n9,cat,,dog");
    let kept = |ran: Ran| Vec::from_iter(ran.json().iter().map(|row| row["kept"].clone()));
    assert_eq!(
        kept(run("id,note --format jsonl")),
        [("7", "=1,2"), ("8", ""), ("9", "")].map(|(id, note)| json!({"id": id, "note": note}))
    );
    let table = run("note,1 --format csv").out;
    assert!(table.starts_with("note,1,begin,") && table.contains("\n\"'=1,2\",7,cold,warm,"));
    assert!(run("id").out.starts_with("7\tcold\twarm\t5\n8\t\t\t0\terror on line 3"));
    run("idd").fails_with(r#"no column "idd""#);

    folder.write("a", "{\"id\":7,\"begin\":\"cat\",\"end\":\"dog\"}\n[\"cat\",\"dog\"]");
    assert_eq!(kept(run("id --format jsonl")), [json!({"id": "7"}), json!({"id": ""})]);
}

#[test]
fn a_kept_cell_is_whole_though_it_looks_like_a_comment() {
    let folder = Folder::new();
    for (text, command) in [
        ("begin,end,title\ncat,dog,Week # 3 // new", "batch a --keep-columns title"),
        ("cat\tdog\tWeek # 3 // new", "batch a --end dog --keep-columns 3"),
        ("word;title\ncat;Week # 3 // new", "measure a --max-length 2 --keep-columns title"),
    ] {
        folder.write("a", text);
        assert!(folder.run(command).ok().starts_with("Week # 3 // new\tcat\t"), "{command}");
    }
}

#[test]
fn one_json_document_gets_one_message_and_a_broken_line_does_not() {
    let folder = Folder::new();
    for (text, filter) in [
        ("{\n\"easy\": [\n{\"from\": \"a\", \"to\": \"b\"}\n]\n}", "'.easy[]'"),
        (r#"{"name": "x", "easy": [["a", "b"]]}"#, "'.easy[]'"),
        (r#"{"data": {"easy": [{"from": "a", "to": "b"}]}}"#, r#"select(has("from"))"#),
        ("{\n\"begin\": \"a\",\n\"end\": \"b\"\n}", r#"select(has("begin"))"#),
        ("[\n[\"a\", \"b\"]\n]", "arrays[]"),
        ("[[\"a\", \"b\"], [\"c\", \"d\"]]", "arrays[]"),
    ] {
        folder.write("a", text);
        let ran = folder.run("batch a");
        assert_eq!((&*ran.out, ran.err.lines().count()), ("", 1));
        ran.fails_with(filter);
    }
    folder.write("a", "{\"begin\":\"cat\"\n{\"begin\":\"cat\",\"end\":\"dog\"}");
    assert!(folder.run("batch a --length-only").out.ends_with("cat\tdog\t4\n"));
}
