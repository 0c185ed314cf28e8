use std::collections::HashMap;

use tokio::task::JoinSet;
use tonic::Code;

use crate::harness::*;

#[tokio::test]
async fn replicas_follow_one_store() {
    let folder = tempfile::tempdir().unwrap();
    let (one, two) = (start_on(folder.path()).await, start_on(folder.path()).await);
    one.register("t", &CLASSIC).await;
    assert_eq!(two.length("t", "hit", "cog").await.unwrap(), 5);
    let version = one.register("t", &["cog"]).await;
    assert_eq!(two.length(&format!("t@{version}"), "hit", "cog").await.unwrap(), 0);
    let version = one.register("t", &["hot"]).await;
    eventually(async || two.get("t").await.unwrap().version == version).await;
    one.delete("t").await.unwrap();
    eventually(async || two.names().await == ["english"]).await;
}

#[tokio::test]
async fn of_two_racing_first_registrations_one_wins() {
    let folder = tempfile::tempdir().unwrap();
    let (one, two) = (start_on(folder.path()).await, start_on(folder.path()).await);
    for name in (0..20).map(|n| format!("t{n}")) {
        let (won, lost) = match tokio::join!(
            one.upload(parts(&name, &["a"], false)),
            two.upload(parts(&name, &["b"], false))
        ) {
            (Ok(won), lost) | (lost, Ok(won)) => (won.word_list.unwrap().version, lost),
            neither => panic!("{neither:?}"),
        };
        fails(lost, Code::AlreadyExists, "LIST_EXISTS");
        assert_eq!(
            [one.get(&name).await.unwrap().version, two.get(&name).await.unwrap().version],
            [won.clone(), won]
        );
    }
}

/// A chain of `steps` words, of which the first and the last are always the same two.
fn detour(steps: u32) -> Vec<String> {
    let mut words: Vec<_> = chain(steps).iter().map(|word| format!("{word}--")).collect();
    let last = words.last().unwrap().replace("--", "");
    words.extend([
        format!("{last}x-"),
        format!("{last}xx"),
        format!("x{}xx", last.chars().last().unwrap()),
        "xxxx".to_owned(),
    ]);
    words
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn under_racing_changes_each_answer_belongs_to_the_version_it_reports() {
    let folder = tempfile::tempdir().unwrap();
    let replicas = [start_on(folder.path()).await, start_on(folder.path()).await];
    let (sizes, mut ladders) = ([40, 70, 100, 130], HashMap::new());
    for words in sizes.map(detour) {
        ladders.insert(replicas[0].register("t", &words).await, words);
    }
    let mut clients = JoinSet::new();
    for seed in 0..6 {
        let (api, ladders) = (replicas[seed as usize % 2].api.clone(), ladders.clone());
        clients.spawn(async move {
            let (mut random, mut checked) = (fastrand::Rng::with_seed(seed), 0);
            for _ in 0..150 {
                let done = match random.u8(..10) {
                    0 => api.delete("t").await,
                    1..4 => api
                        .upload(parts("t", &detour(random.choice(sizes).unwrap()), true))
                        .await
                        .map(drop),
                    _ => api
                        .solve("t", vec![query("一一--", "xxxx"); 200], SolveOptions::default())
                        .await
                        .map(|response| {
                            assert!(
                                response
                                    .answers
                                    .iter()
                                    .all(|answer| answer.ladder == ladders[&response.version])
                            );
                            checked += 1;
                        }),
                };
                if done.is_err() {
                    fails(done, Code::NotFound, "LIST_NOT_FOUND");
                }
            }
            checked
        });
    }
    assert!(clients.join_all().await.iter().sum::<u32>() > 100);
    let version = async |at: usize| replicas[at].get("t").await.ok().map(|list| list.version);
    eventually(async || version(0).await == version(1).await).await;
}
