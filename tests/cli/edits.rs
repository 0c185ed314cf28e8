use std::fs;

use serde_json::{Value, json};

use crate::binary::{Folder, Server};

/// A server with `good` and its copy `t`, in which cat has rarity 10, cot 20 and dog 50.
fn rated() -> (Folder, Server) {
    let folder = Folder::new();
    let server = folder.serve("--store memory");
    let list = json!({"rules": {}, "words": ["cat", "cot", "dog"], "rarities": [10, 20, 50]});
    folder.write("good.json", list.to_string());
    folder.ask(&server, "register good good.json").ok();
    folder.ask(&server, "register t good.json").ok();
    (folder, server)
}

fn read(folder: &Folder, name: &str) -> Option<String> {
    fs::read_to_string(folder.0.path().join(name)).ok()
}

#[test]
fn a_list_is_edited_from_flags_and_files() {
    let folder = Folder::new();
    let server = folder.serve("--store memory --load fixed=words.txt");
    let ask = |line| folder.ask(&server, line);
    folder.write("gone.txt", "\u{feff}# blocked\r\nLOT\r\nlog\r\n");
    folder.write("none.txt", "");
    folder.write("rated.csv", "word,rarity\ncat,0\ndog,1\n");
    ask("edit fixed --add cat").fails_with("LIST_READ_ONLY");
    let saved = ask("edit fixed --remove-file gone.txt --remove-file none.txt --save-as t").ok();
    assert!(saved.starts_with("saved t@") && saved.ends_with("4 words; added 0, removed 2\n"));
    ask("edit fixed --save-as t").fails_with("--replace");

    ask("edit t --add-file rated.csv --add hot").fails_with("not \"hot\"; give the rest");
    let rated = ask("edit t --add-file rated.csv --add hot --rarity 7 --format jsonl");
    assert_eq!(rated.json()[0]["added_count"], 1);
    let csv = ask("edit t --add-file words.txt --remove cog,lot --format csv").ok();
    assert!(csv.starts_with("name,version,word_count,added_count,removed_count"), "{csv}");
    let exported: Value = serde_json::from_str(&ask("export t").ok()).unwrap();
    assert_eq!(exported["words"], json!(["cat", "cog", "dog", "dot", "hot", "log", "lot"]));
    assert_eq!(exported["rarities"], json!([0, 7, 1, 0, 7, 7, 7]));
    assert_eq!(ask("edit t --max-rarity 0 --format jsonl").json()[0]["removed_count"], 5);
    ask("edit t").fails_with("--add");
}

#[test]
fn added_words_take_stated_rarities_and_are_not_ranked_among_themselves() {
    let (folder, server) = rated();
    let ask = |line: &str| folder.ask(&server, line);
    for (name, text) in [
        ("two.txt", "CAT\ncot\n"),
        ("rated.csv", "Word,count,Rarity\ncat,900,10\ncot,5,20\n"),
        ("pandas.csv", "word,rarity\ncat,10.0\ncot,\n"),
        ("rated.jsonl", "{\"word\":\"cot\"}\n{\"word\":\"cat\",\"rarity\":10}\n"),
        ("half.csv", "word,rarity\ncat,0.5\n"),
        ("named.csv", "word,rarity\ncat,common\n"),
        ("all.csv", "word,count\ndog,9\ncat,5\ncot,1\n"),
    ] {
        folder.write(name, text);
    }
    for flags in [
        "rated.csv",
        "rated.csv --rarity-from rarity --remove-file two.txt",
        "pandas.csv --rarity 20",
        "rated.jsonl --rarity 20",
        "good.json",
        "two.txt --rarity-file good.json",
        "two.txt --rarity-file rated.csv",
    ] {
        ask("edit t --remove cat,cot").ok();
        ask(&format!("edit t --add-file {flags}")).ok();
        assert_eq!(ask("diff good t").out, "", "{flags}");
    }
    for (flags, cause) in [
        ("rated.csv --rarity-from count", "among themselves"),
        ("two.txt --rarity-from order", "among themselves"),
        ("two.txt --rarity-file all.csv", "among themselves"),
        ("pandas.csv", "not \"cot\""),
        ("half.csv", "not a whole number"),
        ("named.csv", "not a whole number"),
    ] {
        ask(&format!("edit t --add-file {flags}")).fails_with(cause);
    }
    ask("diff good t").ok();
    ask("edit t --add-file all.csv --rarity-from count").ok();
    assert!(ask("diff good t").out.ends_with("re-rated dog, from 50 to 0\n"));
}

#[test]
fn changes_are_the_rows_of_a_diff_and_either_undoes_the_edit() {
    let (folder, server) = rated();
    let ask = |line| folder.ask(&server, line);
    let bad = "edit t --remove-spelling CAT --add =x,cot --rarity 7 --changes bad.jsonl";
    ask(bad).ok();
    let rows = r#"{"word":"=x","new_rarity":7}
{"word":"cat","old_rarity":10}
{"word":"cot","old_rarity":20,"new_rarity":7}
"#;
    assert_eq!(read(&folder, "bad.jsonl").unwrap(), rows);
    for (line, expected) in [
        ("diff good t --format jsonl", rows),
        ("diff good t --format csv", "word,old_rarity,new_rarity\n'=x,,7\ncat,10,\ncot,20,7\n"),
        (
            "diff good t",
            "added =x, of rarity 7\nremoved cat, of rarity 10\nre-rated cot, from 20 to 7\n",
        ),
    ] {
        let ran = ask(line);
        assert_eq!((ran.code, &*ran.out), (1, expected));
    }

    ask("edit t --remove dog").ok();
    folder.write("saved.jsonl", format!("\u{feff}{}", rows.replace('\n', "\r\n\r\n")));
    let undone = ask("edit t --revert saved.jsonl --changes undone.jsonl").ok();
    assert!(undone.ends_with("added 1, removed 1\n"), "{undone}");
    assert_eq!(ask("diff good t").out, "removed dog, of rarity 50\n");
    let again = ask("edit t --revert bad.jsonl");
    assert!(again.code == 0 && again.err.contains("nothing is left to undo"), "{again:?}");
    ask("edit t --revert undone.jsonl --save-as redone").ok();
    assert_eq!(ask("diff t redone --format jsonl").out, rows);
}

#[test]
fn a_word_that_changed_again_is_undone_only_with_the_later_change() {
    let (folder, server) = rated();
    let ask = |line| folder.ask(&server, line);
    ask("edit t --add cat,cot --rarity 1 --changes first.jsonl").ok();
    ask("edit t --remove cat --changes second.jsonl").ok();
    ask("edit t --revert first.jsonl").fails_with("changed again: \"cat\" is now removed;");
    assert!(ask("diff good t").out.contains("re-rated cot"));
    let both = ["first.jsonl", "second.jsonl"].map(|name| read(&folder, name).unwrap());
    folder.write("both.jsonl", both.concat());
    ask("edit t --revert both.jsonl").ok();
    ask("diff good t").ok();
}

#[test]
fn a_damaged_file_of_changes_undoes_nothing() {
    let (folder, server) = rated();
    for (line, cause) in [
        (r#"{"word":"cat","old_rar"#, "line 2 is no change"),
        (r#"{"word":"cat","oldRarity":5,"new_rarity":10}"#, "unknown field `oldRarity`"),
        (r#"{"word":"cat","old_rarity":-1}"#, "line 2 is no change"),
        (r#"{"word":"cat"}"#, "line 2 has neither rarity"),
        (r#"{"word":" ","old_rarity":1}"#, "line 2 has no valid word"),
        ("cat,10,", "--format jsonl"),
    ] {
        folder
            .write("bad.jsonl", format!("{}\n{line}\n", json!({"word": "dog", "new_rarity": 50})));
        folder.ask(&server, "edit t --revert bad.jsonl").fails_with(cause);
    }
    folder.ask(&server, "diff good t").ok();
}

#[test]
fn an_edit_and_its_file_of_changes_are_made_together_or_not_at_all() {
    let (folder, server) = rated();
    let ask = |line: &str| folder.ask(&server, line);
    let full = cfg!(target_os = "linux").then_some("/dev/full");
    for path in ["absent/changes.jsonl", "."].into_iter().chain(full) {
        ask(&format!("edit t --remove cat --changes {path}")).fails_with("the edit was not made");
    }
    ask("diff good t").ok();

    let earlier = "a file that is longer than the changes to come\n";
    folder.write("earlier.jsonl", earlier);
    for path in ["earlier.jsonl", "new.jsonl"] {
        ask(&format!("edit english --remove cat --changes {path}")).fails_with("LIST_READ_ONLY");
    }
    assert_eq!(read(&folder, "earlier.jsonl").unwrap(), earlier);
    assert_eq!(read(&folder, "new.jsonl"), None);
    // The second run changes nothing, and keeps the record of the first.
    for _ in 0..2 {
        ask("edit t --remove cat --changes earlier.jsonl").ok();
        let saved = read(&folder, "earlier.jsonl").unwrap();
        assert_eq!(saved, "{\"word\":\"cat\",\"old_rarity\":10}\n");
    }
    ask("edit t --remove-file words.txt --changes ./words.txt").fails_with("would overwrite");
}

#[test]
fn more_changes_than_a_request_takes_are_undone() {
    let (folder, server) = rated();
    let ask = |line| folder.ask(&server, line);
    for (name, letter) in [("old.txt", 'a'), ("new.txt", 'b')] {
        let words = (0..2500).map(|n| format!("{letter}{n:0999}\n"));
        folder.write(name, words.collect::<String>());
    }
    ask("register old old.txt").ok();
    ask("register new new.txt").ok();
    folder.write("all.jsonl", ask("diff old new --format jsonl").out);
    ask("edit new --revert all.jsonl --changes undone.jsonl").fails_with("too many changes");
    let undone = ask("edit new --revert all.jsonl --save-as copy").ok();
    assert!(undone.ends_with("added 2500, removed 2500\n"), "{undone}");
    ask("diff old copy").ok();
    assert_eq!(ask("diff old new").out.lines().count(), 5000);
}

#[test]
fn a_diff_says_when_the_rules_differ() {
    let (folder, server) = rated();
    folder.ask(&server, "register other good.json --anagram").ok();
    let ran = folder.ask(&server, "diff good other");
    assert!(ran.err.contains("differ in their rules"), "{ran:?}");
    assert_eq!(ran.ok(), "");
    folder.ask(&server, "diff good absent").fails_with("LIST_NOT_FOUND");
}
