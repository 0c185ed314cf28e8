use serde_json::json;

use crate::binary::{Folder, WORDS};

#[test]
fn a_list_is_registered_shown_replaced_and_deleted() {
    let folder = Folder::new();
    let server = folder.serve("--load fixed=words.txt");
    let ask = |line| folder.ask(&server, line);
    let registered = ask("register mine words.txt");
    assert!(registered.err.contains("words.txt: read 6 words from UTF-8 as one word a line"));
    ask("register mine words.txt --anagram").fails_with("--replace");
    ask("register mine words.txt --anagram --replace").ok();
    let lists = ask("lists --format jsonl").json();
    let names: Vec<_> = lists.iter().map(|list| &list["name"]).collect();
    assert_eq!(names, ["english", "fixed", "mine"]);
    assert_eq!(lists[2]["rules"]["anagram"], true);
    assert_eq!(lists[2]["cold_word_count"], 0);
    assert_eq!(ask("export fixed").ok().len(), WORDS.len());
    ask("delete mine").ok();
    ask("solve hit cog --list mine").fails_with("LIST_NOT_FOUND");
}

#[test]
fn an_export_reads_back_to_the_same_version() {
    let folder = Folder::new();
    let server = folder.serve("--store memory");
    let version = |line: &str| {
        let ran = folder.ask(&server, &format!("register {line} --replace --format jsonl"));
        ran.json().first().unwrap_or_else(|| panic!("{ran:?}"))["version"].clone()
    };
    let awkward = [
        "#x",
        "a,b",
        "a/b",
        "\"",
        "\"a\"",
        "a b",
        "=1",
        "12",
        "word",
        "[",
        "a # b",
        "a\u{2028}b",
        "\u{fffd}",
        "---",
        "a\\b",
    ];
    let lists = awkward.iter().flat_map(|&word| [vec![word], vec![word, "cat", "zoo"]]);
    let plain = lists.chain([awkward.to_vec(), vec![]]).map(|words| (words, 0, ""));
    let special = [(vec!["Cat", "cat"], 0, " --keep-case"), (vec!["cat"], 7, "")];
    for (words, rarity, flags) in plain.chain(special) {
        let list = json!({"rules": {}, "rarities": vec![rarity; words.len()], "words": words});
        folder.write("list.json", list.to_string());
        let original = version(&format!("first list.json{flags}"));
        let exported = folder.ask(&server, "export first").ok();
        for name in ["out.txt", "out.csv"] {
            folder.write(name, &exported);
            assert_eq!(version(&format!("second {name}")), original, "{exported}");
        }
    }
}

#[test]
fn an_upload_may_be_larger_than_a_message() {
    let folder = Folder::new();
    folder.write("long.txt", (0..6000).map(|n| format!("w{n:0999}\n")).collect::<String>());
    let server = folder.serve("--store memory");
    let ran = folder.ask(&server, "register long long.txt --format jsonl");
    assert_eq!(ran.json()[0]["word_count"], 6000, "{ran:?}");
}

#[test]
fn files_beside_a_list_clean_it_and_rank_it() {
    let folder = Folder::new();
    let server = folder.serve("--store memory");
    folder.write("farm.dic", "5\nCAT/S\ncatt/!\ndog\nhen\nmère\n");
    folder.write("farm.aff", "SET UTF-8\nFORBIDDENWORD !\n");
    folder.write("counts.txt", "cat 30\nthe 900\nDog 5\nmere 40\ndog 80\n");
    folder.write("top.txt", "1 the\n2 hen\n3 cat\n");
    let export = json!({"rules": {}, "words": ["cat", "dog", "hen"], "rarities": [20, 35, 10]});
    folder.write("export.json", export.to_string());
    // The words are cat, dog, hen and mère.
    for (flags, rarities) in [
        ("counts.txt", [1, 0, 2, 2]),
        ("counts.txt --rarity-from order", [0, 1, 2, 2]),
        ("counts.txt --rarity-from 2 --strip-accents", [2, 0, 3, 1]),
        ("top.txt", [1, 2, 0, 2]),
        ("export.json", [1, 2, 0, 3]),
    ] {
        folder
            .ask(&server, &format!("register farm farm.dic --replace --rarity-file {flags}"))
            .ok();
        let list: serde_json::Value =
            serde_json::from_str(&folder.ask(&server, "export farm").ok()).unwrap();
        assert_eq!(list["rarities"], json!(rarities), "{flags}");
    }
    folder.run("analyze --words words.txt --rarity-file top.txt").fails_with("none of the list's");
}

#[test]
fn only_the_default_store_is_made() {
    let folder = Folder::new();
    let serve = "serve --listen 127.0.0.1:0";
    folder.run(&format!("{serve} --store wordladder-data")).fails_with("no such folder");
    let mut from_variable = folder.command(serve);
    crate::binary::Ran::of(from_variable.env("WORDLADDER_STORE", "lists")).fails_with("\"lists\"");
    let server = folder.serve("");
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 1, "only words.txt");
    folder.ask(&server, "register mine words.txt").ok();
    assert!(folder.0.path().join("wordladder-data/mine.wordlist").exists());
}
