use serde_json::json;

use crate::binary::{Folder, Ran};

const WELSH: &str = "--digraphs LL,ch, --fold á=a,Á=A,ß=ss --turkic-case";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("cy.txt", "LLAW\nnáw\nNIW\nglaw\nlaß\n");
    folder
}

#[test]
fn the_flags_work_wherever_the_rule_flags_do() {
    let folder = folder();
    let expected = "chaw -> naw -> nıw\n";
    assert_eq!(folder.run(&format!("solve CHÁW NIW --words cy.txt {WELSH}")).ok(), expected);
    assert_eq!(folder.run("solve chat cat --digraphs ch").ok(), "chat -> cat\n");
    let server = folder.serve(&format!("--store memory --load cy=cy.txt {WELSH}"));
    assert_eq!(folder.ask(&server, "solve CHÁW NIW --list cy").ok(), expected);
    folder.ask(&server, "solve a b --list cy --turkic-case").fails_with("keeps the rules");
    for (fold, cause) in [
        ("a", "FROM=TO"),
        ("a=b,A=c", "twice"),
        ("ab=c", "more than one character"),
        ("I=ı", "--turkic-case"),
    ] {
        folder.run(&format!("solve a b --words cy.txt --fold {fold}")).fails_with(cause);
    }
}

#[test]
fn a_flag_for_a_letter_that_loses_its_accent_is_refused() {
    let folder = folder();
    let run = |flag| folder.run(&format!("solve naw law --words cy.txt --strip-accents {flag}"));
    for flag in ["--fold ñ=_", "--fold Ñ=ñ", "--fold q=ñ", "--digraphs ñy"] {
        run(flag).fails_with("to keep a letter such as ñ");
    }
    assert_eq!(run("--fold á=a,ß=ss").code, 1);
}

#[test]
fn an_alphabet_is_shown_exported_and_edited() {
    let folder = folder();
    let server = folder.serve("--store memory");
    let ask = |line: &str| folder.ask(&server, line);
    let version =
        |line: &str| ask(&format!("register {line} --format jsonl")).json()[0]["version"].clone();
    let original = version(&format!("cy cy.txt {WELSH} --anagram"));
    // People keep exports under version control, so the keys keep their order.
    let alphabet =
        r#""alphabet":{"letters":["ch","ll"],"folds":{"ß":"ss","á":"a"},"turkic_case":true}"#;
    let rules =
        r#"{"add_or_drop_letter":false,"anagram":true,"keep_case":false,"strip_accents":false"#;
    assert!(ask("export cy").ok().starts_with(&format!("{{\n\"rules\": {rules},{alphabet}}},\n")));
    assert!(ask("lists --format jsonl").ok().contains(alphabet));
    assert_eq!(ask("lists --format jsonl").json()[1].get("alphabet"), None);
    let shown = "anagram, letters ch ll, folds ß=ss á=a, turkic_case";
    assert!(ask("lists").ok().contains(shown) && ask("lists --format csv").ok().contains(shown));

    folder.write("copy.json", ask("export cy").ok());
    assert_eq!(version("copy copy.json"), original);
    ask("edit copy --add CHÁT --remove LLÁW").ok();
    let words = ask("graph --list copy --letters 3 --nodes").ok();
    assert_eq!(words, "chat\t0\tchat\nnaw\t1\tnaw\nnıw\t1\tnaw\n");
}

#[test]
fn lengths_and_rarities_follow_the_alphabet() {
    let folder = folder();
    let export = json!({"rules": {"alphabet": {"letters": ["ll"]}}, "words": ["llaw", "glaw"], "rarities": [0, 0]});
    folder.write("list.json", export.to_string());
    folder.write("counts.txt", "naw 9\nllaw 5\nnıw 2\n");
    let words = |flags: &str| {
        let rows = folder.run(&format!("graph --nodes --format jsonl --words {flags}")).json();
        rows.iter().map(|row| row["word"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(words(&format!("cy.txt {WELSH} --keep-lengths 3")), "llaw naw nıw");
    assert_eq!(words("list.json --keep-lengths 3"), "llaw");
    let ranked =
        format!("explore chaw --words cy.txt {WELSH} --rarity-file counts.txt --max-rarity 0");
    assert_eq!(folder.run(&ranked).ok(), "chaw\t1\nnaw\t2\n");
}

#[test]
fn an_edit_counts_letters_as_its_list_does() {
    let folder = folder();
    let server = folder.serve(&format!("--store memory --load cy=cy.txt {WELSH}"));
    folder.write("more.txt", "llan\nlanes\ntrwm\n");
    let edit = "edit cy --save-as copy --keep-lengths 3";
    assert!(folder.ask(&server, &format!("{edit} --add-file more.txt")).ok().contains("added 1,"));
    folder.ask(&server, &format!("{edit} --add llan")).fails_with("need --add-file");
}

#[test]
fn a_terminal_marks_the_whole_digraph() {
    let folder = folder();
    let server = folder.serve(&format!("--store memory --load cy=cy.txt {WELSH}"));
    let mut command =
        folder.command(&format!("solve law llaw --list cy --server {}", server.address));
    let marked = Ran::of(command.env("CLICOLOR_FORCE", "1")).ok();
    assert!(marked.ends_with("mll\u{1b}[0maw\n"), "{marked:?}");
}
