use serde_json::json;

use crate::binary::{Folder, Ran};

const ENTRIES: [(&str, &str); 5] = [
    ("cat", "k a t"),
    ("att", "a t"),
    ("cheat", "tS i: t"),
    ("seat", "s i: t"),
    ("scat", "s k a t"),
];
const EDGES: &str = "a t\tk a t\nk a t\ts k a t\ns i: t\ttS i: t\n";

/// Runs a command with a space as the separator, which `Folder::run` could not pass.
fn spaced(folder: &Folder, line: &str) -> Ran {
    Ran::of(folder.command(line).args([
        "--letter-separator",
        " ",
        "--add-or-drop-letter",
        "--keep-case",
    ]))
}

fn write(folder: &Folder, row: &str) {
    let rows = ENTRIES
        .map(|(spelling, sounds)| row.replace("WORD", spelling).replace("SOUNDS", sounds) + "\n");
    folder.write("sounds.txt", rows.concat());
}

#[test]
fn a_pronouncing_dictionary_gives_its_sounds_or_names_the_flag_that_would() {
    let folder = Folder::new();
    for (row, flags) in [
        ("SOUNDS", ""),
        ("WORD\tSOUNDS", ""),
        ("WORD,SOUNDS,7", ""),
        ("WORD\tSOUNDS", " --column 2"),
        ("WORD  SOUNDS # a remark", " --column 2"),
    ] {
        write(&folder, row);
        assert_eq!(
            spaced(&folder, &format!("graph --words sounds.txt{flags}")).ok(),
            EDGES,
            "{row}"
        );
    }
    spaced(&folder, "graph --words sounds.txt").fails_with("--column 2");
    let spellings = folder.run(r"graph --words sounds.txt --nodes --extract ^\S+").ok();
    assert!(spellings.starts_with("att\t0\tatt\n"));
    for (row, flags) in [("SOUNDS", ""), ("WORD\tSOUNDS", " --column 2")] {
        write(&folder, row);
        let ran = folder.run(&format!("graph --words sounds.txt{flags}"));
        assert!(ran.err.contains("--letter-separator ' '"), "{ran:?}");
    }
}

#[test]
fn a_servers_separator_applies_to_every_other_file() {
    let folder = Folder::new();
    write(&folder, "SOUNDS");
    let server = folder.serve("--store memory");
    spaced(&folder, &format!("register t sounds.txt --server {}", server.address)).ok();
    let ask = |line: &str| folder.ask(&server, &format!("{line} --list t"));
    folder.write("pairs.txt", "a\u{a0}t,s k a t\ns i: t\ttS  i: t\n");
    folder.write("one.txt", "k a t\n");
    assert_eq!(ask("batch pairs.txt --length-only").ok(), "a t\ts k a t\t3\ns i: t\ttS  i: t\t2\n");
    assert_eq!(
        ask("batch pairs.txt --avoid-file one.txt --format jsonl").json()[0]["ladder_length"],
        0
    );
    assert_eq!(ask("matrix one.txt").ok(), "begin\tk a t\nk a t\t1\n");
    assert_eq!(ask("measure one.txt").ok(), "k a t\t2\t2\t2\t1\n");
    ask("batch one.txt").fails_with("held no pair");

    folder.write("copy.json", folder.ask(&server, "export t").ok());
    folder.ask(&server, "register u copy.json").ok();
    let lists = folder.ask(&server, "lists --format jsonl").json();
    assert_eq!(
        (&lists[2]["version"], &lists[2]["alphabet"]["separator"]),
        (&lists[1]["version"], &json!(" "))
    );
    assert!(folder.ask(&server, "edit u --remove-file one.txt").ok().ends_with("removed 1\n"));
}
