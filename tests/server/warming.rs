use tonic::Code;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::{
    edits::{adding, edit},
    harness::*,
};

/// Every word of six letters over four: one component of 4,096, whose table takes 16 MiB.
fn hexamers() -> Vec<String> {
    (0..4096).map(|n| (0..6).map(|at| char::from(b"acgt"[n >> (2 * at) & 3])).collect()).collect()
}

/// Long words that are no move apart, whose list takes about this much memory.
fn ballast(megabytes: usize, tag: usize) -> Vec<String> {
    (0..megabytes * 1000).map(|n| format!("{tag}{n:07}").repeat(2) + &"𝒙".repeat(246)).collect()
}

#[tokio::test]
async fn answers_are_the_same_before_during_and_after_warming() {
    // With room for no distances, one server stays cold. The other has no list that could share them.
    let cold = start_with(|config| {
        config.max_memory = Some(2 << 20);
        config.english = None;
    })
    .await;
    let (server, mut random, mut words) = (start().await, fastrand::Rng::with_seed(2), hexamers());
    words.retain(|_| random.u8(..10) < 8);
    let mut word = || random.choice(&words).unwrap();
    let queries = Vec::from_iter((0..500).map(|_| query(word(), word())));
    let answers = async |server: &Api| {
        server.solve("t", queries.clone(), SolveOptions::default()).await.unwrap().answers
    };
    cold.register("t", &words).await;
    let (before, expected) = (cold.warm("t").await, answers(&cold).await);
    assert_eq!(before.cold_word_count, before.word_count);

    server.register("t", &words).await;
    eventually(async || {
        let was_warm = !server.get("t").await.unwrap().warming;
        assert!(answers(&server).await == expected);
        was_warm
    })
    .await;
    let after = server.get("t").await.unwrap();
    assert!(after.cold_word_count == 0 && after.index_bytes > before.index_bytes + (4 << 20));
}

#[tokio::test]
async fn deleting_a_list_frees_all_that_it_held() {
    let server = start().await;
    server.warm("english").await;
    let held = async || {
        server.metric("memory_lists_bytes").await + server.metric("memory_distances_bytes").await
    };
    let before = held().await;
    for wait_until_warm in [false, true] {
        server.register("t", &hexamers()).await;
        if wait_until_warm {
            assert!(server.warm("t").await.index_bytes > 16 << 20);
        }
        server.delete("t").await.unwrap();
        eventually(async || held().await == before).await;
    }
}

#[tokio::test]
async fn edits_and_copies_share_the_distances_of_unchanged_components() {
    let server = start().await;
    server.register("t", &[hexamers(), chain(40)].concat()).await;
    server.warm("english").await;
    server.warm("t").await;
    let distances = server.metric("memory_distances_bytes").await;
    let copy = EditWordListRequest { save_as: "copy".into(), ..adding("t", "copied") };
    for request in [adding("t", "lonely"), copy] {
        let list = edit(&server, request).await.unwrap().word_list.unwrap();
        assert!(
            !list.warming && list.cold_word_count == 0 && list.index_bytes > 16 << 20,
            "{list:?}"
        );
    }
    assert_eq!(server.metric("memory_distances_bytes").await, distances);

    // The copy keeps the old table, so a build in place of a patch would take another 16 MiB.
    for word in [&chain(41)[40], "aaaaax"] {
        let longer = edit(&server, adding("t", word)).await.unwrap().word_list.unwrap();
        assert!(!longer.warming && longer.cold_word_count == 0, "{longer:?}");
    }
    assert!(server.metric("memory_distances_bytes").await - distances < 1 << 20);
}

#[tokio::test]
async fn a_component_is_patched_even_if_another_list_had_its_graph_first() {
    let server = start_with(|config| config.english = None).await;
    let words = &hexamers()[..1024];
    server.register("first", words).await;
    server.warm("first").await;
    let other_words = Vec::from_iter(words.iter().map(|word| format!("x{word}")));
    let other_rules = Rules { strip_accents: true, ..Rules::default() };
    for (name, words, rules) in [("t", words, other_rules), ("u", &other_words, Rules::default())] {
        server.upload(whole(name, &words.join(" "), &[], rules)).await.unwrap();
        server.warm(name).await;
        let distances = server.metric("memory_distances_bytes").await;
        let copy = EditWordListRequest {
            word_list: name.into(),
            save_as: format!("{name}2"),
            remove: words[..1].into(),
            ..Default::default()
        };
        edit(&server, copy).await.unwrap();
        assert_eq!(server.warm(&format!("{name}2")).await.cold_word_count, 0);
        // A table of its own would take 2 MiB.
        assert!(server.metric("memory_distances_bytes").await - distances < 1 << 20, "{name}");
    }
}

#[tokio::test]
async fn copies_that_differ_are_patched_also_after_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let (server, words) = (start_on(folder.path()).await, hexamers());
    server.register("t", &words).await;
    let names = Vec::from_iter((0..8).map(|n| format!("copy{n}")));
    for (name, remove) in names.iter().zip(words[1..].chunks(3)) {
        let copy = EditWordListRequest {
            save_as: name.clone(),
            remove: remove.into(),
            ..adding("t", "aaaaax")
        };
        edit(&server, copy).await.unwrap();
    }
    for server in [server, start_on(folder.path()).await] {
        let mut alone = server.warm("english").await.index_bytes;
        for name in &names {
            assert_eq!(server.warm(name).await.cold_word_count, 0);
            assert_eq!(server.length(name, "aaaaax", "tttttt").await.unwrap(), 7);
        }
        alone += server.warm("t").await.index_bytes;
        let held = server.metric("memory_distances_bytes").await;
        assert!(held < alone + (4 << 20), "{held} of {alone}");
    }
}

#[tokio::test]
async fn a_patch_that_leaves_much_to_search_is_replaced_by_a_build() {
    let server = start_with(|config| config.english = None).await;
    let words = hexamers();
    server.register("t", &words).await;
    let table = server.warm("t").await.index_bytes;
    let remove = words.iter().filter(|word| word.starts_with("ta")).cloned().collect();
    let copy = EditWordListRequest {
        word_list: "t".into(),
        save_as: "u".into(),
        remove,
        ..Default::default()
    };
    edit(&server, copy).await.unwrap();
    assert_eq!(server.warm("u").await.cold_word_count, 0);
    let is_built = async || server.metric("memory_distances_bytes").await > table * 7 / 4;
    assert!(!is_built().await);
    eventually(async || {
        let queries = vec![query("aaaaaa", "tttttt"); 1000];
        let answers = server.solve("u", queries, detail(Detail::Length)).await.unwrap().answers;
        assert_eq!(answers[999].ladder_length, 7);
        is_built().await
    })
    .await;
}

#[tokio::test]
async fn landmarks_give_right_answers_before_and_after_an_edit() {
    let server =
        start_with(|config| (config.english, config.max_memory) = (None, Some(8 << 20))).await;
    // Every ladder from one of these clusters to another passes `aaaaa` or a neighbor of it.
    let words = [b"abcde", b"afghi", b"ajklm", b"anopq"].map(|letters| {
        let word = |n: usize| {
            (0..5).map(|at| char::from(letters[n / 5_usize.pow(at) % 5])).collect::<String>()
        };
        Vec::from_iter((0..3125).map(word))
    });
    server.register("t", &words.concat()).await;
    assert_eq!(server.warm("t").await.cold_word_count, 12_497);
    for word in ["aaaaz", "zaaaa"] {
        assert!(server.metric("memory_distances_bytes").await >= 64 * 12_497);
        assert_eq!(server.length("t", "bcdeb", "nopqn").await.unwrap(), 10);
        edit(&server, adding("t", word)).await.unwrap();
        server.warm("t").await;
    }
}

#[tokio::test]
async fn lists_with_the_same_version_share_one_index() {
    let folder = tempfile::tempdir().unwrap();
    let server = start_with(|config| {
        config.store = folder.path().to_str().unwrap().to_owned();
        config.max_memory = Some(48 << 20);
    })
    .await;
    for name in 'a'..='l' {
        server.register(&name.to_string(), &ballast(6, 0)).await;
    }
    server.delete("a").await.unwrap();
    assert_eq!(server.export("l").await.len(), 6000);
}

#[tokio::test]
async fn a_list_that_is_searched_takes_memory_from_idle_ones() {
    let server = start_with(|config| config.max_memory = Some(48 << 20)).await;
    server.warm("english").await;
    let (words, mut lists) = (hexamers(), 0);
    let cold = loop {
        lists += 1;
        assert!(lists < 30, "the budget was never reached");
        // Each list has words of its own, so that none can patch another.
        let own = Vec::from_iter(words[lists..].iter().map(|word| format!("{word}{lists}")));
        server.register(&format!("t{lists}"), &own).await;
        match server.warm(&format!("t{lists}")).await {
            WordList { cold_word_count: 0, .. } => {}
            cold => break cold,
        }
    };
    assert_eq!(cold.cold_word_count as usize, 4096 - lists);
    assert_eq!(server.metric("cold_words").await as usize, 4096 - lists);

    eventually(async || {
        let queries = vec![query(&format!("cccccc{lists}"), &format!("tttttt{lists}")); 1000];
        let answers =
            server.solve(&cold.name, queries, detail(Detail::Length)).await.unwrap().answers;
        assert_eq!(answers[999].ladder_length, 7);
        server.get(&cold.name).await.unwrap().cold_word_count == 0
    })
    .await;
    assert!(
        server.metric("memory_lists_bytes").await + server.metric("memory_distances_bytes").await
            <= 48 << 20
    );
}

#[tokio::test]
async fn readiness_can_wait_for_the_first_warming() {
    let folder = tempfile::tempdir().unwrap();
    start_on(folder.path()).await.register("t", &hexamers()).await;
    let server = start_with(|config| {
        config.store = folder.path().to_str().unwrap().to_owned();
        config.ready_when_warm = true;
    })
    .await;
    let mut health = HealthClient::new(server.channel.clone());
    let mut is_ready = async || {
        let reply = health.check(HealthCheckRequest { service: "readiness".into() }).await;
        reply.unwrap().get_ref().status() == ServingStatus::Serving
    };
    eventually(&mut is_ready).await;
    assert_eq!((server.metric("lists_warming").await, server.metric("cold_words").await), (0, 0));
    server.register("t", &hexamers()[1..]).await;
    assert!(is_ready().await);
}

#[tokio::test]
async fn distances_give_way_to_a_list_and_come_back() {
    let server = start_with(|config| config.max_memory = Some(64 << 20)).await;
    let warm = server.warm("english").await.index_bytes;
    assert!(warm > 24 << 20, "{warm}");
    let mut lists = 0;
    while server.upload(parts(&format!("big{lists}"), &ballast(4, lists), false)).await.is_ok() {
        lists += 1;
        assert!(lists < 20, "the budget was never reached");
    }
    // What is left of the budget cannot hold all that english had.
    let crowded = server.warm("english").await.index_bytes;
    assert!(crowded < warm, "{crowded} of {warm}");
    for tag in 0..lists {
        server.delete(&format!("big{tag}")).await.unwrap();
    }
    assert_eq!(server.length("english", "cold", "warm").await.unwrap(), 5);
    eventually(async || server.get("english").await.unwrap().index_bytes > crowded).await;
}

#[tokio::test]
async fn a_replaced_list_counts_while_a_stream_holds_it() {
    let server = start_with(|config| config.max_memory = Some(48 << 20)).await;
    let (mut streams, mut tag) = (Vec::new(), 0);
    let refused = loop {
        tag += 1;
        assert!(tag < 10, "the budget was never reached");
        if let refused @ Err(_) = server.upload(parts("t", &ballast(6, tag), true)).await {
            break refused;
        }
        let (requests, mut responses) = server.stream().await;
        requests.send(batch("t", Vec::new(), SolveOptions::default())).await.unwrap();
        responses.message().await.unwrap();
        streams.push((requests, responses));
    };
    assert!(
        fails(refused, Code::ResourceExhausted, "OUT_OF_MEMORY").contains("--max-memory")
            && streams.len() > 1
    );
    drop(streams);
    eventually(async || server.upload(parts("t", &ballast(6, tag), true)).await.is_ok()).await;
}

#[tokio::test]
async fn a_stored_list_that_did_not_fit_loads_once_there_is_room() {
    let folder = tempfile::tempdir().unwrap();
    let roomy = start_on(folder.path()).await;
    roomy.register("first", &ballast(16, 1)).await;
    let small = start_with(|config| {
        config.store = folder.path().to_str().unwrap().to_owned();
        config.max_memory = Some(48 << 20);
    })
    .await;
    roomy.register("second", &ballast(16, 2)).await;
    fails(small.get("second").await, Code::ResourceExhausted, "OUT_OF_MEMORY");
    small.delete("first").await.unwrap();
    assert_eq!(small.get("second").await.unwrap().word_count, 16_000);
}
