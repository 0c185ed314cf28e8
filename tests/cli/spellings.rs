use serde_json::{Value, json};

use crate::binary::{Folder, Ran};

const FRENCH: &str = "--strip-accents --keep-spellings";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("fr.txt", "pâte\npâté\npâle\nBâle\nbêle\n");
    folder
}

#[test]
fn every_command_shows_spellings_and_takes_typed_words() {
    let folder = folder();
    folder.write("ends.txt", "PATE\nBELE\n");
    folder.write("used.txt", "BELE\n");
    folder.write("many.txt", "PATE\nBELE\n".repeat(50_001));
    let server = folder.serve(&format!("--store memory --load fr=fr.txt {FRENCH}"));
    for (line, expected) in [
        ("solve PATE bele", "pâte -> pâle -> Bâle -> bêle\n"),
        ("explore BALE --max-length 2", "Bâle\t1\nbêle\t2\npâle\t2\n"),
        ("matrix ends.txt", "begin\tPATE\tBELE\nPATE\t1\t4\nBELE\t4\t1\n"),
        ("measure used.txt", "BELE\t1\t3\t4\t2\n"),
        ("graph --letters 4", "Bâle\tbêle\nBâle\tpâle\npâle\tpâte\n"),
        ("graph --nodes", "Bâle\t2\tBâle\nbêle\t1\tBâle\npâle\t2\tBâle\npâte\t1\tBâle\n"),
        ("puzzles --length 4 --used-file used.txt", ""),
        (
            "puzzles --length 4 --letters 4 --end BELE --pick-from many.txt",
            "pâte\tbêle\t1\tpâte -> pâle -> Bâle -> bêle\t3\n",
        ),
    ] {
        assert_eq!(folder.ask(&server, &format!("{line} --list fr")).ok(), expected, "{line}");
    }
    let check = |format| {
        folder.ask(&server, &format!("check PATE pale x --end bele --list fr --format {format}"))
    };
    assert_eq!(check("jsonl").json()[0]["played"], json!(["pâte", "pâle"]));
    assert!(!check("csv").out.contains("played"));
    assert!(folder.ask(&server, "lists").ok().contains("keep_spellings"));

    folder.write(
        "own.jsonl",
        json!({"begin": "ETE", "end": "ote", "words": ["été", "ôté"]}).to_string(),
    );
    let answer = folder.ask(&server, &format!("batch own.jsonl {FRENCH}")).ok();
    assert_eq!(answer, "ETE\tote\t2\tété -> ôté\n");
}

#[test]
fn a_note_names_the_flag_only_where_it_would_keep_something() {
    let folder = folder();
    let advises =
        |flags| folder.run(&format!("analyze --words {flags}")).err.contains("--keep-spellings");
    assert!(advises("fr.txt --strip-accents") && advises("fr.txt --fold â=a"));
    for flags in ["fr.txt", "words.txt --strip-accents", "fr.txt --strip-accents --keep-spellings"]
    {
        assert!(!advises(flags), "{flags}");
    }
    let server = folder.serve("--store memory --load fr=fr.txt --strip-accents");
    let edited = folder.ask(&server, "edit fr --add-file fr.txt --save-as copy");
    assert!(edited.code == 0 && !edited.err.contains("--keep-"), "{edited:?}");
}

#[test]
fn each_spelling_is_ranked_by_its_own_entry_and_exported() {
    let folder = folder();
    let server = folder.serve("--store memory");
    let ask = |line: &str| folder.ask(&server, line);
    let exported = |flags: &str| {
        ask(&format!("register t --replace {FRENCH} {flags}")).ok();
        let text = ask("export t").ok();
        folder.write("t.json", &text);
        ask("register copy t.json --replace").ok();
        assert_eq!(ask("diff t copy").err, "");
        ask("diff t copy").ok();
        let list: Value = serde_json::from_str(&text).unwrap();
        json!([list["words"], list["rarities"]])
    };
    folder.write("counts.txt", "PÂTÉ 90\nbâle 50\npâte 20\npale 10\n");
    assert_eq!(
        exported("fr.txt --rarity-file counts.txt"),
        json!([["Bâle", "bêle", "pâle", "pâté", "pâte"], [1, 2, 2, 0, 2]])
    );
    let stripped =
        json!({"rules": {"strip_accents": true}, "words": ["pale", "pate"], "rarities": [1, 2]});
    folder.write("stripped.json", stripped.to_string());
    assert_eq!(exported("fr.txt --rarity-file stripped.json")[1], json!([2, 2, 0, 1, 1]));

    folder.write("de.txt", "Maße\nMasse\nFuß\n");
    folder.write("counts.txt", "fuss 90\nmasse 50\nmaße 20\n");
    let german = exported("de.txt --fold ß=ss --rarity-file counts.txt");
    assert_eq!(german, json!([["Fuß", "Masse", "Maße"], [0, 1, 2]]));
    folder.write("cased.csv", "word,count\nweg,5\nWeg,9\n");
    assert_eq!(exported("cased.csv --rarity-from count"), json!([["Weg", "weg"], [0, 1]]));
    ask("edit t --remove weg").ok();
    ask("edit t --add-file cased.csv --rarity-file t.json").ok();
    ask("diff t copy").ok();
}

#[test]
fn an_edit_names_the_other_spellings_that_went() {
    let folder = folder();
    let server = folder.serve("--store memory");
    let ask = |line: &str| folder.ask(&server, line);
    ask(&format!("register good fr.txt {FRENCH}")).ok();
    let one = ask("edit good --remove-spelling pâte --remove pâle --save-as t");
    assert_eq!(one.err, "");
    assert_eq!(ask("diff good t").out, "removed pâle, of rarity 0\nremoved pâte, of rarity 0\n");
    let both = ask("edit good --remove pâte --add pâlé --save-as t --replace --changes c.jsonl");
    assert!(both.err.starts_with("also removed \"pâté\"; to keep"), "{both:?}");
    assert!(both.err.contains("added the spellings \"pâlé\";"), "{both:?}");
    let missed = ask("edit t --remove-spelling bâle --add neuf --save-as u");
    assert!(missed.err.starts_with("did not remove \"bâle\";"), "{missed:?}");
    assert_eq!(missed.err.lines().count(), 1);
    ask("edit t --revert c.jsonl").ok();
    ask("diff good t").ok();
}

#[test]
fn an_edit_with_too_many_spellings_to_name_is_still_made() {
    let folder = Folder::new();
    let server = folder.serve("--store memory");
    let words = |letter| String::from_iter((0..2000).map(|n| format!("{letter}{n:0999}\n")));
    folder.write("lower.txt", words('a'));
    folder.write("both.txt", words('a') + &words('A'));
    folder.ask(&server, "register t both.txt --keep-spellings").ok();
    let ran = folder.ask(&server, "edit t --remove-file lower.txt");
    assert!(ran.err.contains("too many to name") && ran.out.ends_with("removed 2000\n"), "{ran:?}");
}

#[test]
fn a_terminal_marks_the_letter_that_was_played() {
    let folder = folder();
    folder.write("de.txt", "Bär\nBier\nFuß\nmuss\n");
    for (line, expected) in [
        (format!("PATE bele --words fr.txt {FRENCH}"), "pâte -> pâ[l]e -> [B]âle -> b[ê]le"),
        ("bier baer --words de.txt --fold ä=ae --keep-spellings".into(), "Bier -> B[ä]r"),
        ("baer bier --words de.txt --fold ä=ae --keep-spellings".into(), "Bär -> B[i]er"),
        ("muss fuss --words de.txt --fold ß=ss --keep-spellings".into(), "muss -> [F]uß"),
    ] {
        let marked = Ran::of(folder.command(&format!("solve {line}")).env("CLICOLOR_FORCE", "1"));
        let marked =
            marked.ok().replace("\u{1b}[1m\u{1b}[4m\u{1b}[32m", "[").replace("\u{1b}[0m", "]");
        assert_eq!(marked.trim_end(), expected);
    }
}
